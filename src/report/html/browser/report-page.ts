import { INDEX_ELEMENT, type TaskIndex } from "./data.ts";
import { startFigures } from "./figures.ts";
import { startItemBrowser } from "./item-browser.ts";
import { startThemeSwitch } from "./theme-switch.ts";
import { unpack } from "./unpack.ts";
import { startViews } from "./views.ts";

startThemeSwitch();
startViews();
startFigures();
if (document.getElementById(INDEX_ELEMENT)) startItemBrowser(await unpack<TaskIndex[]>(INDEX_ELEMENT));

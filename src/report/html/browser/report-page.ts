import { copiesLink } from "./copy-link.ts";
import { INDEX_ELEMENT } from "./data.ts";
import { byId } from "./dom.ts";
import { startFigures } from "./figures.ts";
import { startItemBrowser } from "./item-browser.ts";
import { startModelMenus } from "./model-menu.ts";
import { startThemeSwitch } from "./theme-switch.ts";
import { unpack } from "./unpack.ts";

startThemeSwitch();
startModelMenus();
startFigures();
copiesLink(byId("copy-link", HTMLElement));
if (document.getElementById(INDEX_ELEMENT)) startItemBrowser(await unpack(INDEX_ELEMENT).json());

/** A state reads "A0 at L0-0, T0 at L0-1, T1 at L1-0, P0 in T0": airplanes, trucks, then packages. */
import { literalText } from "../../../pddl/pddl-syntax.ts";
import type { Action } from "../../../pddl/world.ts";
import { statesAtoms, type Wording } from "../wording.ts";
import { cityOf, destinationsOf, isAirplane, isTruck, placesOf } from "./network.ts";

const VERB = /^(load|unload|drive|fly)(?:-(truck|airplane))?\b/;
/** `p0` and `l1-0`, or in PlanBench's English `package_0` and `location_1_0`. */
const OBJECT = /\b(?:([ptacl])|(package|truck|airplane|city|location)[ _])(\d{1,4})(?:[-_](\d{1,4}))?\b/g;
/** Where an action ends and a remark on it begins. */
const REMARK = /[(:;,.]| - | (?:so|since|because|which) /;
const PLACED = /^(.*?) (?:is )?(?:at|in|on|inside) (.*)$/;

const name = (object: string): string => object.toUpperCase();
const byNumber = (a: string, b: string): number => a.length - b.length || (a < b ? -1 : 1);

const withOwnNames = (text: string): string =>
  text.replace(OBJECT, (_, letter?: string, word?: string, first?: string, second?: string) =>
    [`${letter ?? word?.[0]}${first}`, second].filter(Boolean).join("-"),
  );
const objectsIn = (text: string): string[] => withOwnNames(text).match(OBJECT) ?? [];

function readAction(text: string): Action | null {
  const [, verb, kind] = VERB.exec(text) ?? [];
  const args = verb === undefined ? [] : objectsIn(text.split(REMARK, 1)[0] ?? "");
  if (args.length === 0) return null;
  if (verb === "fly") return { name: "fly-airplane", args };
  // English need not name the city, since the first location does.
  if (verb === "drive")
    return { name: "drive-truck", args: args.length === 3 ? [...args, cityOf(args[1] ?? "")] : args };
  return { name: `${verb}-${kind ?? (isAirplane(args[1] ?? "") ? "airplane" : "truck")}`, args };
}

function readPart(part: string): string[] | null {
  const [, left = "", right = ""] = PLACED.exec(part) ?? [];
  const [[thing, another], [place, elsewhere]] = [objectsIn(left), objectsIn(right)];
  if (thing === undefined || place === undefined || another !== undefined || elsewhere !== undefined) return null;
  return [`(${place.startsWith("l") ? "at" : "in"} ${thing} ${place})`];
}

function placements(places: ReadonlyMap<string, string>): string {
  const group = (thing: string): number => (isAirplane(thing) ? 0 : isTruck(thing) ? 1 : 2);
  return [...places]
    .sort(([a], [b]) => group(a) - group(b) || byNumber(a, b))
    .map(([thing, place]) => `${name(thing)} ${place.startsWith("l") ? "at" : "in"} ${name(place)}`)
    .join(", ");
}

export const LOGISTICS_WORDING: Wording = {
  name,
  withOwnNames,
  action({ name: action, args }) {
    const [first, second, third, city] = args.map(name);
    if (action === "drive-truck") return `drive ${first} from ${second} to ${third} in ${city}`;
    if (action === "fly-airplane") return `fly ${first} from ${second} to ${third}`;
    return action.startsWith("load")
      ? `load ${first} into ${second} at ${third}`
      : `unload ${first} from ${second} at ${third}`;
  },
  literal(literal) {
    const [first, second] = literal.args.map(name);
    const sentences: Record<string, string> = {
      at: `is at ${second}`,
      in: `is in ${second}`,
      "in-city": `is in the city ${second}`,
      obj: "is a package",
      truck: "is a truck",
      airplane: "is an airplane",
      city: "is a city",
      location: "is a location",
      airport: "is an airport",
    };
    const sentence = sentences[literal.predicate];
    return sentence === undefined ? literalText(literal) : `${first} ${sentence}`;
  },
  state: (state) => placements(placesOf(state)),
  goal: ({ problem }) => placements(destinationsOf(problem)),
  setting({ names }) {
    const sorted = [...names].sort(byNumber);
    const locations = (city: string) => sorted.filter((one) => one.startsWith("l") && cityOf(one) === city);
    const cities = sorted.filter((one) => one.startsWith("c"));
    return `Cities: ${cities.map((city) => `${name(city)} has ${locations(city).map(name).join(", ")}`).join("; ")}`;
  },
  readAction,
  matches: (text, state) => statesAtoms(text, readPart, [...state]),
};

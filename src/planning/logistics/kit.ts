import type { DomainKit } from "../domain-kit.ts";
import type { Guide } from "../wording.ts";
import type { Action, World } from "../world.ts";
import { cityOf, destinationsOf, drawDeliveries, isTruck, LOGISTICS, placesOf, stopsBetween } from "./network.ts";
import { LOGISTICS_WORDING } from "./wording.ts";

/** Each example has a flight and a drive, and is short enough for two to fit the paper's prompt size. */
const EXAMPLE_SIZE = { cities: 2, locations: 3, airplanes: 1, packages: 2 };
const EXAMPLE_STEPS = { min: 9, max: 12 };

const { name } = LOGISTICS_WORDING;
const isLoading = (action: Action): boolean => action.name.startsWith("load");
const isTravel = (action: Action): boolean => !action.name.includes("load");

function guide(world: World): Guide {
  const destinations = destinationsOf(world.problem);

  /** The loads and unloads that a package still needs. */
  function handlings(parcel: string, places: ReadonlyMap<string, string>): number {
    const place = places.get(parcel) ?? "";
    const here = places.get(place) ?? place;
    const stops = stopsBetween(here, destinations.get(parcel) ?? here);
    if (here === place) return 2 * stops.length;
    const rightVehicle = stops[0] !== undefined && isTruck(place) === (cityOf(stops[0]) === cityOf(here));
    return 2 * stops.length + (rightVehicle ? -1 : 1);
  }

  /** Whether the vehicle can load or unload something, where it stands, to that package's benefit. */
  function hasWork(vehicle: string, places: ReadonlyMap<string, string>): boolean {
    const here = places.get(vehicle) ?? "";
    return [...destinations.keys()].some((parcel) => {
      const place = places.get(parcel);
      if (place !== here && place !== vehicle) return false;
      const handled = new Map(places).set(parcel, place === here ? vehicle : here);
      return handlings(parcel, handled) < handlings(parcel, places);
    });
  }

  return {
    estimate(state) {
      const places = placesOf(state);
      return [...destinations.keys()].reduce((sum, parcel) => sum + handlings(parcel, places), 0);
    },
    reason(state, [first, second]) {
      if (!first) return undefined;
      if (isTravel(first)) {
        const [vehicle = "", , to = ""] = first.args;
        const fetches = second && isLoading(second) && second.args[1] === vehicle;
        return fetches
          ? `${name(second.args[0] ?? "")} waits at ${name(to)}, so ${name(vehicle)} goes there.`
          : undefined;
      }
      const [parcel = "", vehicle = "", here = ""] = first.args;
      const destination = destinations.get(parcel) ?? here;
      const places = placesOf(state);
      const helps = handlings(parcel, new Map(places).set(parcel, vehicle)) < handlings(parcel, places);
      if (!isLoading(first) || !helps) return undefined;
      const bound = `${name(parcel)} is bound for ${name(destination)}`;
      if (cityOf(destination) === cityOf(here)) return `${bound} in this city, so a truck can take it.`;
      return `${bound} in another city, so ${isTruck(vehicle) ? "it goes to the airport first" : "it has to fly"}.`;
    },
    setback(state, from) {
      const [now, before] = [placesOf(state), placesOf(from)];
      for (const [thing, place] of now) {
        if (place === before.get(thing)) continue;
        const destination = destinations.get(thing);
        if (destination === undefined && !thing.startsWith("p") && !hasWork(thing, now) && !hasHandled(thing)) {
          return `But ${name(thing)} has nothing useful to load or unload at ${name(place)}.`;
        }
        if (destination !== undefined && handlings(thing, now) > handlings(thing, before)) {
          return `But that leaves ${name(thing)} further from ${name(destination)} than it was.`;
        }
      }
      return undefined;

      function hasHandled(vehicle: string): boolean {
        const around = [vehicle, now.get(vehicle)];
        return [...destinations.keys()].some(
          (one) => now.get(one) !== before.get(one) && around.includes(now.get(one)),
        );
      }
    },
  };
}

export const LOGISTICS_KIT: DomainKit = {
  domain: LOGISTICS,
  wording: LOGISTICS_WORDING,
  rules: { template: "logistics" },
  stride: 3,
  walks: { guided: { failures: 3, failureLength: 3 }, random: { failureLength: 3 } },
  exampleCount: 2,
  guide,
  drawExample(random) {
    const drawn = drawDeliveries(EXAMPLE_SIZE, random);
    const used = new Set(drawn.plan.map((action) => action.name));
    const moved = new Set(drawn.plan.filter(isLoading).map(({ args }) => args[0]));
    const fits = drawn.plan.length >= EXAMPLE_STEPS.min && drawn.plan.length <= EXAMPLE_STEPS.max;
    return fits && used.size === LOGISTICS.actions.size && moved.size === EXAMPLE_SIZE.packages ? drawn : null;
  },
};

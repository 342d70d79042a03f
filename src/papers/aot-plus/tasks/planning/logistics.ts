/**
 * PlanBench's 200 problems, with two or three cities and up to seven packages:
 *
 *     Cities: C0 has L0-0; C1 has L1-0
 *     Start: A0 at L1-0, A1 at L1-0, T0 at L0-0, T1 at L1-0, P0 at L1-0
 *     Goal: P0 at L0-0
 */
import { LOGISTICS_KIT } from "../../planning/logistics/kit.ts";
import { drawDeliveries } from "../../planning/logistics/network.ts";
import type { ProblemGenerator } from "./generated.ts";
import { planBenchTask } from "./planbench.ts";

export const logistics = planBenchTask("logistics", LOGISTICS_KIT, ["logistics"]);

export const logisticsGenerator: ProblemGenerator = {
  name: "logistics",
  kit: LOGISTICS_KIT,
  // Thirty packages take some 300 steps, which is beyond what fits a reply.
  size: { unit: "packages", min: 1, max: 30 },
  // The network grows with the packages, in about PlanBench's proportions.
  draw: (packages, random) =>
    drawDeliveries(
      { packages, cities: 2 + Math.floor(packages / 4), locations: 3, airplanes: 1 + Math.floor(packages / 5) },
      random,
    ),
};

/** ACRE's label by brute force: tries every set of blickets, and keeps those that agree with the trials. */
export function lightByEnumeration(trials, query) {
  const objects = [...new Set([...trials.flatMap((trial) => trial.objects), ...query])];
  const lights = new Set();
  for (let set = 0; set < 2 ** objects.length; set++) {
    const light = (present) => (present.some((object) => set & (1 << objects.indexOf(object))) ? "on" : "off");
    if (trials.every((trial) => light(trial.objects) === trial.light)) lights.add(light(query));
  }
  return lights.size === 1 ? [...lights][0] : "undetermined";
}

/** What the host found at a pointer. Nothing checks that it is a `T`. */
export function parse<T>(json: string | undefined): T | undefined {
  return json === undefined ? undefined : JSON.parse(json);
}

/** As `JSON.stringify`, but refuses what would come back as something else: a `Map`, a `Date`, a `Pod`, `NaN`. */
export function stringify(whole: unknown): string {
  return JSON.stringify(whole ?? null, function (this: Record<string, unknown>, key) {
    const value = this[key];
    if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`JSON cannot carry ${value}`);
    if (typeof value === "object" && value !== null && !Array.isArray(value)) {
      const kind = Object.getPrototypeOf(value)?.constructor ?? Object;
      if (kind !== Object) throw new TypeError(`JSON cannot carry a ${kind.name}: use plain objects, lists and ids`);
    }
    return value;
  });
}

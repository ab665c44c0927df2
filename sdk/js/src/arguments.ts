import { Status } from "./status.ts";

function kindOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "a list";
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}

/**
 * Lays the profile's arguments over their defaults. It refuses an argument that has no default, or is of another JSON
 * type than its default, unless that is `undefined`. What is inside a list or an object is the plugin's to check.
 */
export function readArguments<T extends object>(given: object, defaults: T): T {
  const known = new Map<string, unknown>(Object.entries(defaults));
  for (const [name, value] of Object.entries(given)) {
    if (!known.has(name)) {
      throw Status.error(`unknown argument "${name}" (known: ${[...known.keys()].join(", ") || "none"})`);
    }
    const usual = known.get(name);
    if (usual !== undefined && kindOf(usual) !== kindOf(value)) {
      throw Status.error(`${name}: expected ${kindOf(usual)}, found ${JSON.stringify(value).slice(0, 80)}`);
    }
  }
  return { ...defaults, ...given };
}

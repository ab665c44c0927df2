// Keeps pods off nodes that are in their weekly maintenance window, or will be before the pod is done.
//
// A node's label names its window. A pod is taken to run for its `activeDeadlineSeconds`, or else for `leadMinutes`.

import { type Cycle, type Interest, type Nodes, type Plugin, type Pod, readArguments, Status } from "wasched";

const MINUTE = 60_000;
const WEEK = 7 * 24 * 60 * MINUTE;
/** From the Unix epoch, which was a Thursday. */
const DAYS = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"];

/** In milliseconds; `start` is from the start of the week. */
interface Window {
  start: number;
  length: number;
}

/** Reads a window such as `Sat 22:00 240m`: its start in UTC, and its length. */
function parseWindow(name: string, text: string): Window {
  const [, day = "", hour, minute, length] = /^(\w+) ([01]?\d|2[0-3]):([0-5]\d) (\d+)m$/.exec(text) ?? [];
  if (!DAYS.includes(day)) throw Status.error(`windows.${name}: "${text}" is not like "Sat 22:00 240m"`);
  const start = (DAYS.indexOf(day) * 24 + Number(hour)) * 60 + Number(minute);
  return { start: start * MINUTE, length: Number(length) * MINUTE };
}

export default class MaintenanceWindow implements Plugin {
  private readonly label: string;
  private readonly lead: number;
  private readonly windows: Map<string | undefined, Window>;

  constructor(given: object) {
    const args = readArguments(given, {
      label: "maintenance-window",
      leadMinutes: 60,
      windows: {} as Record<string, string>,
    });
    this.label = args.label;
    this.lead = args.leadMinutes * MINUTE;
    this.windows = new Map(Object.entries(args.windows).map(([name, text]) => [name, parseWindow(name, text)]));
  }

  filter(_cycle: Cycle, pod: Pod, nodes: Nodes): (Status | undefined)[] {
    const deadline = pod.field<number>("/spec/activeDeadlineSeconds");
    const lifetime = deadline === undefined ? this.lead : deadline * 1000;
    return nodes.mapLabel(this.label, (name) => {
      const window = this.windows.get(name);
      if (!window) return undefined;
      const sinceStart = (Date.now() + WEEK - window.start) % WEEK;
      // Unresolvable, since evicting other pods would not move the window.
      if (sinceStart < window.length) return Status.unresolvable("node(s) were under maintenance");
      if (sinceStart + lifetime > WEEK) return Status.unresolvable("node(s) were due for maintenance");
      return undefined;
    });
  }

  // A window's end is no event, but the scheduler retries every stuck pod after five minutes.
  interests(): Interest[] {
    return [{ kind: "nodes", added: true, updated: ["/metadata/labels"] }];
  }
}

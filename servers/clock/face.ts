// Works out what the clock shows for a moment and a time zone. It does not use the SDK.

/** How one player wants the time shown. */
export interface Preferences {
  readonly hours: 12 | 24;
  readonly zone: Zone;
}

/** A time zone that can tell its own time. */
export interface Zone {
  readonly name: string;
  /** The local time in this zone at `moment`, which is in milliseconds since 1970. */
  timeAt(moment: number): [hour: number, minute: number, second: number];
}

/** What the clock shows. */
export interface Face {
  /** Two digits each for the hours, minutes and seconds. The first is null where a 12-hour clock leaves it out. */
  readonly digits: readonly (number | null)[];
  readonly caption: string;
}

export const UTC: Zone = fixedZone("UTC", 0);

/** The IANA name of each zone, by its city in lower case. */
const CITIES = new Map(
  Intl.supportedValuesOf("timeZone").map((name) => [name.replace(/.*\//, "").toLowerCase(), name]),
);

/**
 * Finds a zone by an IANA name such as `Asia/Tokyo`, by its city such as `new york`, or by an offset such as
 * `UTC+5:30`.
 */
export function findZone(text: string): Zone | undefined {
  const wanted = text.trim().replaceAll(" ", "_").toLowerCase();
  const offset = /^(?:utc|gmt)(?:([+-])(0?\d|1[0-4])(?::([0-5]\d))?)?$/.exec(wanted);
  if (offset !== null) {
    const [, sign, hours = "0", minutes = "0"] = offset;
    return fixedZone(wanted.toUpperCase(), (sign === "-" ? -1 : 1) * (60 * Number(hours) + Number(minutes)));
  }
  const byCity = CITIES.get(wanted);
  // Any other name must have a slash, or Intl would take words in the chat such as "ist" or "art" for zones.
  return byCity !== undefined || /^[\w+-]+(\/[\w+-]+){1,2}$/.test(wanted) ? namedZone(byCity ?? wanted) : undefined;
}

export function faceAt(moment: number, { hours, zone }: Preferences): Face {
  const [hour, minute, second] = zone.timeAt(moment);
  const shownHour = hours === 24 ? hour : hour % 12 || 12;
  const [first, ...rest] = [shownHour, minute, second].flatMap((part) => [Math.floor(part / 10), part % 10]);
  return {
    digits: [hours === 12 && first === 0 ? null : (first ?? 0), ...rest],
    caption: hours === 24 ? zone.name : `${hour < 12 ? "AM" : "PM"}  ${zone.name}`,
  };
}

function fixedZone(name: string, minutesAhead: number): Zone {
  return {
    name,
    timeAt(moment) {
      const date = new Date(moment + minutesAhead * 60_000);
      return [date.getUTCHours(), date.getUTCMinutes(), date.getUTCSeconds()];
    },
  };
}

function namedZone(timeZone: string): Zone | undefined {
  try {
    const format = new Intl.DateTimeFormat("en-GB", { timeZone, timeStyle: "medium", hourCycle: "h23" });
    return {
      name: format.resolvedOptions().timeZone,
      timeAt: (moment) => format.format(moment).split(":").map(Number) as [number, number, number],
    };
  } catch {
    return undefined;
  }
}

import { CLOSING_CODES, catalogue, entries } from "../standard/catalogue.ts";
import { fitsEntry } from "../standard/fits.ts";
import { LIST_SIGNATURES } from "../standard/lobby.ts";
import { PatchMonitors } from "../state/patch-monitors.ts";
import { checkCanonical } from "../wire/canonical.ts";
import { count, describe } from "../wire/describe.ts";
import { codeOf, type Encoding, isGreeting, type Message, optionOf, PORTABLE_BYTES } from "../wire/message.ts";
import { Violation } from "./outcomes.ts";

/**
 * The kind of subject that sends the messages, which decides the rules that apply. `program` is a hosted program,
 * `gatherer` is a host or proxy that writes to its program, `sessions` is a server on a gathered link, and `relay`
 * passes on whatever it receives.
 */
export type Sender = "server" | "client" | "program" | "gatherer" | "sessions" | "relay";

/** Checks every well-formed message of one connection against the rules that hold in all cases. */
export class MessageMonitor {
  /** True once the runner has sent a message over 65,536 bytes, because the subject may then echo one as large. */
  expectsLarge = false;
  /** The monitors for state patches. They exist only if the sender is a server. */
  readonly patchMonitors: PatchMonitors | undefined;
  private readonly sender: Sender;
  private hasGreeted = false;
  private hasSaidBye = false;
  private listsRooms = false;
  private closingCode: string | undefined;

  constructor(sender: Sender) {
    this.sender = sender;
    this.patchMonitors =
      sender === "server" || sender === "sessions" ? new PatchMonitors(sender === "sessions") : undefined;
  }

  check(message: Message, bytes: Buffer, encoding: Encoding): Violation[] {
    const { sender } = this;
    const isCanonical = sender !== "program" && sender !== "gatherer";
    const isDirect = sender === "server" || sender === "client";
    const isLarge = bytes.length > PORTABLE_BYTES && !this.expectsLarge;
    this.listsRooms ||= message.name === "olleh" && optionOf(message, "roomList") === "1";
    // The cases for the lobby check the messages of a list.
    const isOfList = this.listsRooms && LIST_SIGNATURES.has(message.name);
    return [
      ...(isCanonical ? checkCanonical(encoding, bytes, message) : []),
      ...(sender === "relay" || sender === "gatherer" || isOfList ? [] : checkVocabulary(message, sender)),
      ...(isDirect ? this.checkPlace(message) : []),
      ...(this.patchMonitors?.check(message) ?? []),
      ...(isLarge
        ? [new Violation("MSG-9", "at most 65,536 bytes", `${message.name} of ${count(bytes.length, "byte")}`)]
        : []),
    ];
  }

  private checkPlace(message: Message): Violation[] {
    const found: [requirement: string, expected: string][] = [];
    if (message.address !== 0 || message.port !== 0) found.push(["CONN-11", "address 0 and port 0"]);
    if (this.hasSaidBye) found.push(["CONN-23", "nothing after bye"]);
    if (this.closingCode !== undefined && message.name !== "bye") {
      found.push(["CONN-17", `a close after error ${this.closingCode}`]);
    }
    if (isGreeting(message) && this.hasGreeted) found.push(["CONN-41", "only one greeting"]);
    if (message.name === "olleh" && this.sender === "server" && optionOf(message, "version") === undefined) {
      found.push(["CONN-6", "olleh with the option version=1"]);
    }
    this.hasGreeted = true;
    this.closingCode ??= CLOSING_CODES.find((code) => code === codeOf(message));
    this.hasSaidBye ||= message.name === "bye";
    return found.map(([requirement, expected]) => new Violation(requirement, expected, describe(message)));
  }
}

function checkVocabulary(message: Message, sender: Sender): Violation[] {
  const { name } = message;
  const entry = entries.get(name);
  const violation = (expected: string, requirement = sender === "program" ? "ROUTE-24" : "CONN-41"): Violation[] => [
    new Violation(requirement, expected, describe(message)),
  ];
  if (entry === undefined) {
    // The cases for calls check these messages. They know whether the connection has calls, and who has made which.
    if (catalogue.calls.some((call) => call.name === name && fitsEntry(message, call))) return [];
    return name.includes(".") ? [] : violation("a name from the catalogue, or one with a dot", "MSG-2");
  }
  const other = sender === "client" ? "server" : "client";
  if (entry.direction === other) return violation(`no ${name}, which only a ${other} sends`);
  if (fitsEntry(message, entry)) return [];
  return violation(`${name} ${entry.signature}, with at least ${count(entry.required, "item")} of that signature`);
}

import type { Decoded } from "../../../../protocol/reader.ts";
import { truncate } from "../../../../protocol/truncate.ts";
import { WireError } from "../../../../protocol/wire-error.ts";
import type { Carrier } from "../../../connection/carriers/carrier.ts";
import { messageOf } from "../../../core/printable.ts";
import type { Dial } from "../../../transport/dial-with-timeout.ts";
import { describeMessage } from "../../console/describe.ts";
import { describeState } from "../../console/describe-state.ts";
import type { GameConsole } from "../../console/game-console.ts";
import type { GpuRenderer } from "../draw/gpu-renderer.ts";
import { byId, setText } from "./dom.ts";

const MAX_MESSAGES = 200;
const MAX_CHARACTERS = 300;
const REFRESH_MS = 250;
const RATE_MS = 1000;

/** The debugging panel. It shows the live messages, the replicated state, the traffic and the renderer's statistics. */
export class Inspector {
  private readonly console: GameConsole;
  private readonly renderer: GpuRenderer | undefined;
  private readonly panel = byId("inspector");
  private readonly filter = byId<HTMLInputElement>("filter");
  private lines: string[] = [];
  private counted = { messages: 0, received: 0, sent: 0, since: 0 };
  private rates = "";
  private refreshedAt = 0;

  constructor(console: GameConsole, renderer: GpuRenderer | undefined) {
    this.console = console;
    this.renderer = renderer;
    this.filter.oninput = () => {
      this.lines = [];
    };
  }

  get isOn(): boolean {
    return !this.panel.hidden;
  }

  set isOn(isOn: boolean) {
    this.panel.hidden = !isOn;
  }

  /** Wraps a dial function, so that the bytes on every connection that it opens are counted. */
  meter(dial: Dial): Dial {
    const counting = (carrier: Carrier): Carrier => {
      const listen = carrier.listen.bind(carrier);
      const write = carrier.write.bind(carrier);
      carrier.write = (bytes) => {
        this.counted.sent += bytes.length;
        return write(bytes);
      };
      carrier.listen = (events) => {
        const onData = events.onData.bind(events);
        events.onData = (bytes) => {
          this.counted.received += bytes.length;
          onData(bytes);
        };
        listen(events);
      };
      return carrier;
    };
    return (target, options, onOpen) => dial(target, options, (carrier) => onOpen(counting(carrier)));
  }

  record(arrow: "←" | "→", decoded: Decoded): void {
    this.counted.messages++;
    if (!this.isOn) return;
    const text = decoded instanceof WireError ? `a fault: ${decoded.message}` : describeMessage(decoded);
    const line = `${arrow} ${truncate(text, MAX_CHARACTERS)}`;
    if (!line.includes(this.filter.value)) return;
    this.lines.push(line);
    if (this.lines.length > 2 * MAX_MESSAGES) this.lines = this.lines.slice(-MAX_MESSAGES);
  }

  update(now: number): void {
    const { messages, received, sent, since } = this.counted;
    if (now - since >= RATE_MS) {
      const rate = (count: number): number => Math.round((1000 * count) / (now - since));
      this.rates = `${rate(received)} B/s in, ${rate(sent)} B/s out, ${rate(messages)} messages/s`;
      this.counted = { messages: 0, received: 0, sent: 0, since: now };
    }
    if (!this.isOn || now - this.refreshedAt < REFRESH_MS) return;
    this.refreshedAt = now;
    setText(byId("traffic"), `${this.rates}\n${this.renderer?.summary ?? ""}`);
    setText(byId("state"), this.describeState());
    const list = byId("messages");
    // The list is frozen while the pointer is over it, so that the user can read it.
    if (list.matches(":hover")) return;
    setText(list, this.lines.slice(-MAX_MESSAGES).join("\n"));
    list.scrollTop = list.scrollHeight;
  }

  private describeState(): string {
    try {
      const { state } = this.console.client;
      return state === undefined
        ? "This server sends no state."
        : describeState(state, byId<HTMLInputElement>("path").value.trim()).join("\n");
    } catch (error) {
      return messageOf(error);
    }
  }
}

import { readGreeting } from "../../protocol/greeting.ts";
import type { Message } from "../../protocol/message.ts";
import { asGreeting } from "../core/messages.ts";
import { basePathOf, urlPathOf } from "../core/url.ts";
import { applyBasePath, type RequestPaths } from "../transport/http/base-path.ts";
import type { Upstream } from "./upstream.ts";

/**
 * Keeps the two base paths of a relayed connection apart: the one under which the player sees the relay, and the one
 * under which the relay sees its server (CAR-16, CAR-17). A greeting that concerns neither passes unchanged.
 */
export class RelayedPaths {
  private readonly upstream: Upstream;
  private readonly paths: RequestPaths | undefined;
  private basePath: string | undefined;

  constructor(upstream: Upstream, paths: RequestPaths | undefined) {
    this.upstream = upstream;
    this.paths = paths;
  }

  /** Takes the relay's own base path out of the room in a player's greeting. */
  fromPlayer(hello: Message): Message {
    const { greeting, basePath } = applyBasePath(readGreeting(hello), this.paths);
    this.basePath = basePath;
    return withOption(hello, "room", greeting.options.get("room"));
  }

  /** Gives a greeting the path of the relay's own URL for the server. Any other message is returned as it is. */
  toServer(message: Message): Message {
    const hello = asGreeting(message);
    return hello === undefined ? message : withOption(hello, "urlPath", urlPathOf(this.upstream.target), message);
  }

  /** Notes the server's base path from its first message, and names the relay's in its place. */
  toPlayer(first: Message): Message {
    const olleh = asGreeting(first);
    if (olleh === undefined) return first;
    this.upstream.basePath = basePathOf(this.upstream.target, readGreeting(olleh).options);
    // The page of `zstar view` has no path of the relay's, and fetches assets from the server itself.
    return this.paths === undefined ? first : withOption(olleh, "basePath", this.basePath, first);
  }
}

/** Sets or removes an option of a greeting. Returns `original` if the greeting is already right. */
function withOption(greeting: Message, key: string, value: string | undefined, original = greeting): Message {
  if (readGreeting(greeting).options.get(key) === value) return original;
  const [name, options] = greeting.values as [string, string[]];
  const others = options.filter((option) => !option.startsWith(`${key}=`));
  return { ...greeting, values: [name, value === undefined ? others : [...others, `${key}=${value}`]] };
}

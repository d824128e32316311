import type { Greeting } from "../../../protocol/greeting.ts";
import { direct, type Message } from "../../../protocol/message.ts";
import { coreVocabulary } from "../../../protocol/vocabulary.ts";
import { Listeners } from "../../client/listeners.ts";
import type { Control } from "../../core/api/scene.ts";
import { assetBaseUrl, basePathOf, parseUrl } from "../../core/url.ts";
import { clampToControl, SceneModel } from "../../scene/scene-model.ts";
import { WalkInput } from "./walk-input.ts";

/** The families of scene messages that a contact may not use (CONN-34). */
const NOT_FOR_CONTACTS = ["control", "camera", "walk", "world"];

/** Where a server is: the URL by which the client came, and the path under which the server lives there. */
export interface ServerLocation {
  readonly url: string;
  readonly basePath: string;
}

export function locateServer(url: string, client: { readonly server: Greeting }): ServerLocation {
  return { url, basePath: basePathOf(parseUrl(url), client.server.options) };
}

/** The connection to which a layer sends its controls and walking steps. */
interface LayerOwner {
  readonly away: boolean;
  sendMessage(message: Message): void;
}

/**
 * The scene and the sounds of one server or one script. Each layer has its own ids, and a front end draws all layers of
 * its console together. A renderer follows a layer through a `RenderLayer`.
 */
export class Layer {
  readonly scene: SceneModel;
  /** Emits each scene message after it has been applied to the scene, and each message that plays a sound. */
  readonly messages = new Listeners<Message>();
  /** The base for relative asset URLs (SCENE-13). */
  readonly base: URL | undefined;
  readonly walkInput = new WalkInput();
  readonly owner: LayerOwner | undefined;
  private readonly isContact: boolean;

  /**
   * The main server's layer is given its client's scene as `shared`. A contact's layer is given a `server` but no `shared`
   * scene. It builds its own scene, and leaves out the messages that a contact may not send.
   */
  constructor(server?: ServerLocation, shared?: SceneModel, owner?: LayerOwner) {
    this.scene = shared ?? new SceneModel();
    this.isContact = server !== undefined && shared === undefined;
    this.owner = owner;
    this.base = server && assetBaseUrl(parseUrl(server.url), server.basePath);
  }

  /** Applies a message that was made locally, as by a script. Returns false if it is not a scene message. */
  apply(message: Message): boolean {
    const isApplied = this.scene.apply(message);
    this.receive(message);
    return isApplied;
  }

  control(control: Control, wanted: number): void {
    const value = clampToControl(wanted, control);
    this.walkInput.beforeControl?.();
    this.walkInput.use(control, value);
    this.owner?.sendMessage(direct("control", "ii", [control.id, value]));
  }

  /**
   * Handles a message from the layer's connection. Any values that the sender omitted must already be filled in with
   * their defaults.
   */
  receive(message: Message): void {
    const { name, values } = message;
    const key = coreVocabulary.get(name)?.key;
    if (this.isContact && key) {
      const isBackground = key.family === "mesh" && (key.idItem === undefined || values[key.idItem] === -1);
      if (isBackground || NOT_FOR_CONTACTS.includes(key.family)) return;
      this.scene.apply(message);
    }
    if (key || name === "soundPlay" || name === "soundAt") this.messages.emit(message);
  }
}

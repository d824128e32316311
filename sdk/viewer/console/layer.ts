import { direct, type Message } from "../../../protocol/message.ts";
import { coreVocabulary } from "../../../protocol/vocabulary.ts";
import { Listeners } from "../../client/listeners.ts";
import type { Control } from "../../core/api/scene.ts";
import { assetBaseUrl, parseUrl } from "../../core/url.ts";
import { clampToControl, SceneModel } from "../../scene/scene-model.ts";
import { WalkInput } from "./walk-input.ts";

/** CONN-34 */
const NOT_FOR_CONTACTS = ["control", "camera", "walk", "world"];

/** The server to which a layer's controls and steps go. */
interface LayerOwner {
  readonly away: boolean;
  sendMessage(message: Message): void;
}

/** What one server or script draws and plays. A front end shows all the layers of its console together. */
export class Layer {
  readonly scene: SceneModel;
  /** Each message for the scene, after the scene has it, and each sound. */
  readonly messages = new Listeners<Message>();
  /** What a relative asset URL is resolved against (SCENE-13). */
  readonly base: URL | undefined;
  readonly walkInput = new WalkInput();
  readonly owner: LayerOwner | undefined;
  private readonly isContact: boolean;

  /** The main layer shares its client's scene. A contact's has one of its own, without what a contact may not say. */
  constructor(url?: string, shared?: SceneModel, owner?: LayerOwner) {
    const target = url === undefined ? undefined : parseUrl(url);
    this.scene = shared ?? new SceneModel();
    this.isContact = url !== undefined && shared === undefined;
    this.owner = owner;
    this.base = target && assetBaseUrl(target);
  }

  /** For a message that has not come through the layer's client. False if it is no part of a scene. */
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

  /** For a message that has its full signature. */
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

// Generated from spec/catalogue.json by `npm run generate`.
import type { CatalogueEntry } from "./catalogue-entry.ts";

/** For each core message: who sends it, the values that a handler gets, and the values that a sender gives. */
export interface CoreMessages {
  /** A client's greeting. */
  hello: { direction: "client"; values: [name: string, options: string[]]; inputs: [name?: string, options?: readonly string[]] };
  /** A server's answer to a greeting, and a client's greeting to a `contact`. */
  olleh: { direction: "both"; values: [name: string, options: string[]]; inputs: [name?: string, options?: readonly string[]] };
  /** The sender is closing the connection. */
  bye: { direction: "both"; values: [reason: string]; inputs: [reason?: string] };
  /** Something that the receiver sent, or failed to do, was wrong. */
  error: { direction: "both"; values: [code: string, explanation: string]; inputs: [code: string, explanation: string] };
  /** A line of chat. */
  chatMSG: { direction: "both"; values: [text: string, channel: number]; inputs: [text: string, channel: number] };
  /** Defines an input of the game. */
  controlDef: { direction: "server"; values: [name: string, description: string, id: number, min: number, max: number, continuous: number]; inputs: [name: string, description: string, id: number, min: number, max: number, continuous: number] };
  /** The player used a control. */
  control: { direction: "client"; values: [id: number, value: number]; inputs: [id: number, value: number] };
  /** Places an object. */
  object: { direction: "server"; values: [id: number, mesh: number, position: [number, number, number]]; inputs: [id: number, mesh: number, position: readonly [number, number, number]] };
  /** Defines a mesh by a file, whose ending tells its format: `.gltf`, `.glb`, `.wrl`, `.wrz`, `.ac` or `.3ds`. */
  objectDef: { direction: "server"; values: [url: string, id: number]; inputs: [url: string, id: number] };
  /** Defines a mesh by a VRML 2 file, which can be gzipped. */
  meshVRML: { direction: "server"; values: [url: string, id: number]; inputs: [url: string, id: number] };
  /** Defines a mesh by an AC3D file. */
  meshAC3D: { direction: "server"; values: [url: string, id: number]; inputs: [url: string, id: number] };
  /** Defines a texture by a PNG or JPEG image. */
  textureSet: { direction: "server"; values: [url: string, id: number]; inputs: [url: string, id: number] };
  /** Asks the client to leave for another server. */
  primary: { direction: "server"; values: [url: string]; inputs: [url: string] };
  /** Asks the client to connect to another server as well, which can only draw and chat. */
  contact: { direction: "server"; values: [url: string]; inputs: [url: string] };
  /** Asks the client to run a script in its sandbox. */
  loadScript: { direction: "server"; values: [url: string]; inputs: [url: string] };
  /** Moves an object smoothly. */
  objectMove: { direction: "server"; values: [id: number, mesh: number, position: [number, number, number], seconds: number, easing: number]; inputs: [id: number, mesh: number, position: readonly [number, number, number], seconds: number, easing?: number] };
  /** Sends an object along a trajectory, so that a projectile costs one message. */
  objectLaunch: { direction: "server"; values: [id: number, mesh: number, position: [number, number, number], velocity: [number, number, number], acceleration: [number, number, number], seconds: number]; inputs: [id: number, mesh: number, position: readonly [number, number, number], velocity: readonly [number, number, number], acceleration: readonly [number, number, number], seconds: number] };
  /** Sets an object's rotation. */
  objectRotation: { direction: "server"; values: [id: number, rotation: [number, number, number]]; inputs: [id: number, rotation: readonly [number, number, number]] };
  /** Turns an object smoothly. */
  objectTurn: { direction: "server"; values: [id: number, rotation: [number, number, number], seconds: number, easing: number]; inputs: [id: number, rotation: readonly [number, number, number], seconds: number, easing?: number] };
  /** Sets an object's size. */
  objectScale: { direction: "server"; values: [id: number, scale: [number, number, number], seconds: number, easing: number]; inputs: [id: number, scale: readonly [number, number, number], seconds?: number, easing?: number] };
  /** Sets the colour by which an object's own colours are multiplied. Children do not inherit it. */
  objectColor: { direction: "server"; values: [id: number, color: [number, number, number, number], seconds: number, easing: number]; inputs: [id: number, color: readonly [number, number, number, number], seconds?: number, easing?: number] };
  /** Sets an object's surface. */
  objectMaterial: { direction: "server"; values: [id: number, texture: number, glow: number]; inputs: [id: number, texture: number, glow?: number] };
  /** Attaches an object to another, whose placement it then follows. */
  objectParent: { direction: "server"; values: [id: number, parent: number]; inputs: [id: number, parent: number] };
  /** Removes an object. Its children stay in the scene, undrawn. */
  objectRemove: { direction: "server"; values: [id: number]; inputs: [id: number] };
  /** Defines a mesh as a built-in shape, centred on the origin. A cylinder stands on the y axis, a cone points along +y, and a plane lies in x and z and faces +y. A texture covers each flat face once, and wraps once around a round one. */
  meshShape: { direction: "server"; values: [id: number, shape: string, size: [number, number, number]]; inputs: [id: number, shape: string, size?: readonly [number, number, number]] };
  /** Defines a mesh as one line of solid letters, read from +z. The origin is halfway along the line and halfway up a capital letter, whatever the letters are, so single letters share a baseline. The client chooses the typeface, and with it the widths. */
  meshText: { direction: "server"; values: [id: number, text: string, height: number, depth: number]; inputs: [id: number, text: string, height?: number, depth?: number] };
  /** Defines a mesh by its triangles. The client works out the normals, which are smooth where triangles share a vertex. */
  meshInline: { direction: "server"; values: [id: number, vertices: number[], triangles: number[], colors: number[], uvs: number[]]; inputs: [id: number, vertices: readonly number[], triangles?: readonly number[], colors?: readonly number[], uvs?: readonly number[]] };
  /** Defines the background, mesh -1, by a 3DS file. */
  load3DS: { direction: "server"; values: [url: string]; inputs: [url: string] };
  /** Removes a mesh. */
  meshRemove: { direction: "server"; values: [id: number]; inputs: [id: number] };
  /** Removes a texture. */
  textureRemove: { direction: "server"; values: [id: number]; inputs: [id: number] };
  /** Places the camera. */
  camera: { direction: "server"; values: [position: [number, number, number], rotation: [number, number, number], fieldOfView: number, seconds: number, easing: number]; inputs: [position: readonly [number, number, number], rotation?: readonly [number, number, number], fieldOfView?: number, seconds?: number, easing?: number] };
  /** Attaches the camera to an object, whose position and rotation it then follows. While that object has no position, the camera has no parent. */
  cameraParent: { direction: "server"; values: [parent: number]; inputs: [parent: number] };
  /** Defines a light. */
  light: { direction: "server"; values: [id: number, kind: string, color: [number, number, number], intensity: number, position: [number, number, number], range: number]; inputs: [id: number, kind: string, color: readonly [number, number, number], intensity?: number, position?: readonly [number, number, number], range?: number] };
  /** Removes a light. */
  lightRemove: { direction: "server"; values: [id: number]; inputs: [id: number] };
  /** Sets fog, which thickens linearly with distance from the camera. */
  fog: { direction: "server"; values: [color: [number, number, number], near: number, far: number]; inputs: [color: readonly [number, number, number], near: number, far: number] };
  /** Sets the colour behind everything. */
  sky: { direction: "server"; values: [color: [number, number, number]]; inputs: [color: readonly [number, number, number]] };
  /** Shows text on the screen, over the scene. The text is placed so that the same fraction of its own box lies at `position`: `[0, 0]` fits it into the top left corner and `[0.5, 0.5]` centres it. */
  hudText: { direction: "server"; values: [id: number, text: string, position: [number, number], size: number, color: [number, number, number, number]]; inputs: [id: number, text: string, position?: readonly [number, number], size?: number, color?: readonly [number, number, number, number]] };
  /** Shows a rectangle on the screen, such as a health bar or a tint over the whole view. */
  hudBox: { direction: "server"; values: [id: number, position: [number, number], size: [number, number], color: [number, number, number, number]]; inputs: [id: number, position: readonly [number, number], size: readonly [number, number], color: readonly [number, number, number, number]] };
  /** Removes text or a rectangle from the screen. */
  hudRemove: { direction: "server"; values: [id: number]; inputs: [id: number] };
  /** Defines a sound by a WAV, Ogg Vorbis or MP3 file. */
  soundDef: { direction: "server"; values: [id: number, url: string]; inputs: [id: number, url: string] };
  /** Defines a sound as a tone that glides linearly between two pitches while it fades out. */
  soundTone: { direction: "server"; values: [id: number, wave: string, from: number, to: number, seconds: number]; inputs: [id: number, wave: string, from: number, to: number, seconds: number] };
  /** Plays a sound once, from no direction. */
  soundPlay: { direction: "server"; values: [id: number, volume: number]; inputs: [id: number, volume?: number] };
  /** Plays a sound once, at a place. */
  soundAt: { direction: "server"; values: [id: number, position: [number, number, number], volume: number]; inputs: [id: number, position: readonly [number, number, number], volume?: number] };
  /** Removes a sound. */
  soundRemove: { direction: "server"; values: [id: number]; inputs: [id: number] };
  /** Removes a control. */
  controlRemove: { direction: "server"; values: [id: number]; inputs: [id: number] };
  /** The player is now in a channel. */
  channelJoin: { direction: "server"; values: [id: number, name: string]; inputs: [id: number, name?: string] };
  /** The player is no longer in a channel. */
  channelLeave: { direction: "server"; values: [id: number]; inputs: [id: number] };
  /** The original's Tcl command. It is forwarded and never executed. */
  tclcmd: { direction: "server"; values: [command: string]; inputs: [command: string] };
  /** The original's Java archive. It is forwarded and never executed. */
  loadJar: { direction: "server"; values: [url: string]; inputs: [url: string] };
  /** Starts a snapshot. */
  stateReset: { direction: "server"; values: []; inputs: [] };
  /** Makes empty nodes. */
  stateNew: { direction: "server"; values: [ids: number[], kinds: string]; inputs: [ids: readonly number[], kinds: string] };
  /** Sets the same fields of several objects. */
  stateFields: { direction: "server"; values: [ids: number[], names: string[], kinds: string, ints: number[], floats: number[], doubles: number[], strings: string[]]; inputs: [ids: readonly number[], names: readonly string[], kinds: string, ints?: readonly number[], floats?: readonly number[], doubles?: readonly number[], strings?: readonly string[]] };
  /** Changes the same numbers of several objects by whole steps. */
  stateSteps: { direction: "server"; values: [ids: number[], names: string[], scale: number, differences: number[]]; inputs: [ids: readonly number[], names: readonly string[], scale: number, differences: readonly number[]] };
  /** Sets entries of an object or a map, or adds members to a set. */
  stateEntries: { direction: "server"; values: [id: number, kinds: string, ints: number[], floats: number[], doubles: number[], strings: string[]]; inputs: [id: number, kinds: string, ints?: readonly number[], floats?: readonly number[], doubles?: readonly number[], strings?: readonly string[]] };
  /** Takes keys out of an object or a map, or members out of a set. */
  stateDelete: { direction: "server"; values: [id: number, kinds: string, ints: number[], floats: number[], doubles: number[], strings: string[]]; inputs: [id: number, kinds: string, ints?: readonly number[], floats?: readonly number[], doubles?: readonly number[], strings?: readonly string[]] };
  /** Replaces a run of an array's items. */
  stateSplice: { direction: "server"; values: [id: number, index: number, count: number, kinds: string, ints: number[], floats: number[], doubles: number[], strings: string[]]; inputs: [id: number, index: number, count: number, kinds: string, ints?: readonly number[], floats?: readonly number[], doubles?: readonly number[], strings?: readonly string[]] };
  /** Forgets nodes. */
  stateDrop: { direction: "server"; values: [ids: number[]]; inputs: [ids: readonly number[]] };
  /** A checksum of some nodes. */
  stateSum: { direction: "server"; values: [first: number, last: number, sum: number]; inputs: [first: number, last: number, sum: number] };
  /** Ends a patch. */
  stateEnd: { direction: "server"; values: [time: number]; inputs: [time: number] };
  /** Asks for a new snapshot. */
  stateResend: { direction: "client"; values: []; inputs: [] };
  /** Confirms messages, which their sender then need not keep. */
  resumeAck: { direction: "both"; values: [handled: number]; inputs: [handled: number] };
  /** Asks for the server's time. */
  timeAsk: { direction: "client"; values: [mark: number]; inputs: [mark: number] };
  /** Answers `timeAsk`. */
  timeNow: { direction: "server"; values: [mark: number, time: number]; inputs: [mark: number, time: number] };
  /** Says where an object was at a moment of the server's time, so that the server knows what each player saw. */
  objectTrack: { direction: "server"; values: [id: number, mesh: number, position: [number, number, number], heading: number, moment: number]; inputs: [id: number, mesh: number, position: readonly [number, number, number], heading: number, moment: number] };
  /** Gives the player a body, which its client can move without waiting for the server. */
  walkBody: { direction: "server"; values: [terrain: number, eye: number, size: [number, number, number], speed: number, jump: number, gravity: number, knee: number, slope: number, pace: number, scale: number]; inputs: [terrain: number, eye: number, size?: readonly [number, number, number], speed?: number, jump?: number, gravity?: number, knee?: number, slope?: number, pace?: number, scale?: number] };
  /** The server's word on where the player's body is. */
  walkAt: { direction: "server"; values: [step: number, position: [number, number, number], velocity: [number, number, number], grounded: number]; inputs: [step: number, position: readonly [number, number, number], velocity?: readonly [number, number, number], grounded?: number] };
  /** Turns the player's head, which is otherwise the client's to turn. */
  walkFace: { direction: "server"; values: [heading: number, pitch: number]; inputs: [heading: number, pitch?: number] };
  /** Takes the player's body away. */
  walkRemove: { direction: "server"; values: []; inputs: [] };
  /** What the player did during one frame. */
  walkStep: { direction: "client"; values: [step: number, milliseconds: number, forward: number, sideways: number, jump: number, heading: number, pitch: number, moment: number]; inputs: [step: number, milliseconds: number, forward: number, sideways: number, jump: number, heading: number, pitch: number, moment: number] };
}

/** Every core message. */
export const catalogue: readonly CatalogueEntry[] = [
  {"name":"hello","signature":"s[*s","code":1,"direction":"client","defaults":["",[]],"key":null},
  {"name":"olleh","signature":"s[*s","code":2,"direction":"both","defaults":["",[]],"key":null},
  {"name":"bye","signature":"s","code":3,"direction":"both","defaults":[""],"key":null},
  {"name":"error","signature":"ss","code":4,"direction":"both","defaults":[],"key":null},
  {"name":"ping","signature":null,"code":null,"direction":"both","defaults":[],"key":null},
  {"name":"pong","signature":null,"code":null,"direction":"both","defaults":[],"key":null},
  {"name":"chatMSG","signature":"si","code":5,"direction":"both","defaults":[],"key":null},
  {"name":"controlDef","signature":"ssiiii","code":6,"direction":"server","defaults":[],"key":{"family":"control","idItem":2,"aspect":"definition"}},
  {"name":"control","signature":"ii","code":7,"direction":"client","defaults":[],"key":null},
  {"name":"object","signature":"ii[3f","code":8,"direction":"server","defaults":[],"key":{"family":"object","idItem":0,"aspect":"position"}},
  {"name":"objectDef","signature":"si","code":9,"direction":"server","defaults":[],"key":{"family":"mesh","idItem":1,"aspect":"source"}},
  {"name":"meshVRML","signature":"si","code":10,"direction":"server","defaults":[],"key":{"family":"mesh","idItem":1,"aspect":"source"}},
  {"name":"meshAC3D","signature":"si","code":11,"direction":"server","defaults":[],"key":{"family":"mesh","idItem":1,"aspect":"source"}},
  {"name":"textureSet","signature":"si","code":12,"direction":"server","defaults":[],"key":{"family":"texture","idItem":1,"aspect":"source"}},
  {"name":"primary","signature":"s","code":13,"direction":"server","defaults":[],"key":null},
  {"name":"contact","signature":"s","code":14,"direction":"server","defaults":[],"key":null},
  {"name":"loadScript","signature":"s","code":15,"direction":"server","defaults":[],"key":null},
  {"name":"objectMove","signature":"ii[3ffi","code":16,"direction":"server","defaults":[0],"key":{"family":"object","idItem":0,"aspect":"position"}},
  {"name":"objectLaunch","signature":"ii[3f[3f[3ff","code":17,"direction":"server","defaults":[],"key":{"family":"object","idItem":0,"aspect":"position"}},
  {"name":"objectRotation","signature":"i[3f","code":18,"direction":"server","defaults":[],"key":{"family":"object","idItem":0,"aspect":"rotation"}},
  {"name":"objectTurn","signature":"i[3ffi","code":19,"direction":"server","defaults":[0],"key":{"family":"object","idItem":0,"aspect":"rotation"}},
  {"name":"objectScale","signature":"i[3ffi","code":20,"direction":"server","defaults":[0,0],"key":{"family":"object","idItem":0,"aspect":"scale"}},
  {"name":"objectColor","signature":"i[4ffi","code":21,"direction":"server","defaults":[0,0],"key":{"family":"object","idItem":0,"aspect":"color"}},
  {"name":"objectMaterial","signature":"iif","code":22,"direction":"server","defaults":[0],"key":{"family":"object","idItem":0,"aspect":"material"}},
  {"name":"objectParent","signature":"ii","code":23,"direction":"server","defaults":[],"key":{"family":"object","idItem":0,"aspect":"parent"}},
  {"name":"objectRemove","signature":"i","code":24,"direction":"server","defaults":[],"key":{"family":"object","idItem":0,"aspect":null}},
  {"name":"meshShape","signature":"is[3f","code":25,"direction":"server","defaults":[[1,1,1]],"key":{"family":"mesh","idItem":0,"aspect":"source"}},
  {"name":"meshText","signature":"isff","code":26,"direction":"server","defaults":[1,0.25],"key":{"family":"mesh","idItem":0,"aspect":"source"}},
  {"name":"meshInline","signature":"i[*f[*i[*f[*f","code":27,"direction":"server","defaults":[[],[],[]],"key":{"family":"mesh","idItem":0,"aspect":"source"}},
  {"name":"load3DS","signature":"s","code":28,"direction":"server","defaults":[],"key":{"family":"mesh","id":-1,"aspect":"source"}},
  {"name":"meshRemove","signature":"i","code":29,"direction":"server","defaults":[],"key":{"family":"mesh","idItem":0,"aspect":null}},
  {"name":"textureRemove","signature":"i","code":30,"direction":"server","defaults":[],"key":{"family":"texture","idItem":0,"aspect":null}},
  {"name":"camera","signature":"[3f[3fffi","code":31,"direction":"server","defaults":[[0,0,0],60,0,0],"key":{"family":"camera","id":0,"aspect":"view"}},
  {"name":"cameraParent","signature":"i","code":32,"direction":"server","defaults":[],"key":{"family":"camera","id":0,"aspect":"parent"}},
  {"name":"light","signature":"is[3ff[3ff","code":33,"direction":"server","defaults":[1,[0,1,0],0],"key":{"family":"light","idItem":0,"aspect":"source"}},
  {"name":"lightRemove","signature":"i","code":34,"direction":"server","defaults":[],"key":{"family":"light","idItem":0,"aspect":null}},
  {"name":"fog","signature":"[3fff","code":35,"direction":"server","defaults":[],"key":{"family":"world","id":0,"aspect":"fog"}},
  {"name":"sky","signature":"[3f","code":36,"direction":"server","defaults":[],"key":{"family":"world","id":0,"aspect":"sky"}},
  {"name":"hudText","signature":"is[2ff[4f","code":37,"direction":"server","defaults":[[0,0],0.03125,[1,1,1,1]],"key":{"family":"hud","idItem":0,"aspect":"content"}},
  {"name":"hudBox","signature":"i[2f[2f[4f","code":38,"direction":"server","defaults":[],"key":{"family":"hud","idItem":0,"aspect":"content"}},
  {"name":"hudRemove","signature":"i","code":39,"direction":"server","defaults":[],"key":{"family":"hud","idItem":0,"aspect":null}},
  {"name":"soundDef","signature":"is","code":40,"direction":"server","defaults":[],"key":{"family":"sound","idItem":0,"aspect":"source"}},
  {"name":"soundTone","signature":"isfff","code":41,"direction":"server","defaults":[],"key":{"family":"sound","idItem":0,"aspect":"source"}},
  {"name":"soundPlay","signature":"if","code":42,"direction":"server","defaults":[1],"key":null},
  {"name":"soundAt","signature":"i[3ff","code":43,"direction":"server","defaults":[1],"key":null},
  {"name":"soundRemove","signature":"i","code":44,"direction":"server","defaults":[],"key":{"family":"sound","idItem":0,"aspect":null}},
  {"name":"controlRemove","signature":"i","code":45,"direction":"server","defaults":[],"key":{"family":"control","idItem":0,"aspect":null}},
  {"name":"channelJoin","signature":"is","code":46,"direction":"server","defaults":[""],"key":{"family":"channel","idItem":0,"aspect":"membership"}},
  {"name":"channelLeave","signature":"i","code":47,"direction":"server","defaults":[],"key":{"family":"channel","idItem":0,"aspect":null}},
  {"name":"tclcmd","signature":"s","code":48,"direction":"server","defaults":[],"key":null},
  {"name":"loadJar","signature":"s","code":49,"direction":"server","defaults":[],"key":null},
  {"name":"stateReset","signature":"","code":50,"direction":"server","defaults":[],"key":null},
  {"name":"stateNew","signature":"[*is","code":51,"direction":"server","defaults":[],"key":null},
  {"name":"stateFields","signature":"[*i[*ss[*i[*f[*d[*s","code":52,"direction":"server","defaults":[[],[],[],[]],"key":null},
  {"name":"stateSteps","signature":"[*i[*sd[*i","code":53,"direction":"server","defaults":[],"key":null},
  {"name":"stateEntries","signature":"is[*i[*f[*d[*s","code":54,"direction":"server","defaults":[[],[],[],[]],"key":null},
  {"name":"stateDelete","signature":"is[*i[*f[*d[*s","code":55,"direction":"server","defaults":[[],[],[],[]],"key":null},
  {"name":"stateSplice","signature":"iiis[*i[*f[*d[*s","code":56,"direction":"server","defaults":[[],[],[],[]],"key":null},
  {"name":"stateDrop","signature":"[*i","code":57,"direction":"server","defaults":[],"key":null},
  {"name":"stateSum","signature":"iii","code":58,"direction":"server","defaults":[],"key":null},
  {"name":"stateEnd","signature":"d","code":59,"direction":"server","defaults":[],"key":null},
  {"name":"stateResend","signature":"","code":60,"direction":"client","defaults":[],"key":null},
  {"name":"resumeAck","signature":"i","code":61,"direction":"both","defaults":[],"key":null},
  {"name":"timeAsk","signature":"d","code":62,"direction":"client","defaults":[],"key":null},
  {"name":"timeNow","signature":"dd","code":63,"direction":"server","defaults":[],"key":null},
  {"name":"objectTrack","signature":"ii[3iii","code":64,"direction":"server","defaults":[],"key":{"family":"object","idItem":0,"aspect":"position"}},
  {"name":"walkBody","signature":"ii[3ffffffff","code":65,"direction":"server","defaults":[[0.375,1.75,1.625],4,5,15,0.5,45,1,1],"key":{"family":"walk","id":0,"aspect":"body"}},
  {"name":"walkAt","signature":"i[3f[3fi","code":66,"direction":"server","defaults":[[0,0,0],0],"key":{"family":"walk","id":0,"aspect":"place"}},
  {"name":"walkFace","signature":"ff","code":67,"direction":"server","defaults":[0],"key":{"family":"walk","id":0,"aspect":"face"}},
  {"name":"walkRemove","signature":"","code":68,"direction":"server","defaults":[],"key":{"family":"walk","id":0,"aspect":null}},
  {"name":"walkStep","signature":"iiiiiffi","code":69,"direction":"client","defaults":[],"key":null},
];

/** The messages that count as core messages only on a connection whose server has said `calls=1`. @internal */
export const callMessages: readonly CatalogueEntry[] = [
  {"name":"call","signature":"iss","code":null,"direction":"client","defaults":["null"],"key":null},
  {"name":"result","signature":"is","code":null,"direction":"server","defaults":[],"key":null},
  {"name":"refusal","signature":"iss","code":null,"direction":"server","defaults":[],"key":null},
];

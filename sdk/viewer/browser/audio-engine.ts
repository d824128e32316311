import { type Matrix4, Vector3 } from "three";
import type { Message } from "../../../protocol/message.ts";
import { type AssetDownloader, resolveAsset } from "../assets/asset-downloader.ts";
import type { Layer } from "../console/layer.ts";
import { AssetCache, explainFailure } from "../render/asset-cache.ts";
import { clamp01 } from "../render/model.ts";
import { loadPreference, savePreference } from "./page/preferences.ts";
import { MAX_SECONDS, synthesise } from "./tone.ts";

const SAMPLE_RATE = 44_100;
const MAX_VOICES = 32;
/** The gain of every sound. It is low, so that many sounds at once do not clip. */
const LOUDNESS = 0.4;

/** The most samples that all of a scene's sounds may have together. A sample takes four bytes. */
const MAX_SAMPLES = 2 ** 26;

interface Sound {
  readonly samples: number;
  /** Returns the audio data. A tone is synthesised only when it is first played. */
  buffer(): AudioBuffer;
}

/** Loads and plays the sounds of all layers with Web Audio. Positional sounds are heard from the camera. */
export class AudioEngine {
  private readonly downloader: AssetDownloader;
  private readonly report: (problem: string) => void;
  private readonly subscriptions = new Map<Layer, () => void>();
  /** Created at the first key press or click, because browsers allow no audio before a user gesture. */
  private output: AudioContext | undefined;
  private isMuted = loadPreference("isMuted") ?? false;
  private voices = 0;
  private worldToListener: Matrix4 | undefined;

  constructor(downloader: AssetDownloader, report: (problem: string) => void) {
    this.downloader = downloader;
    this.report = report;
    for (const name of ["keydown", "pointerup"]) {
      addEventListener(name, () => {
        this.output ??= new AudioContext();
        void this.output.resume();
      });
    }
  }

  get isOn(): boolean {
    return !this.isMuted;
  }

  set isOn(isOn: boolean) {
    this.isMuted = !isOn;
    savePreference("isMuted", this.isMuted);
  }

  /** Call it in each frame. `worldToListener` transforms world coordinates to the listener's space. */
  update(layers: readonly Layer[], worldToListener: Matrix4 | undefined): void {
    this.worldToListener = worldToListener;
    for (const [layer, unsubscribe] of this.subscriptions) {
      if (layers.includes(layer)) continue;
      this.subscriptions.delete(layer);
      unsubscribe();
    }
    for (const layer of layers)
      if (!this.subscriptions.has(layer)) this.subscriptions.set(layer, this.subscribe(layer));
  }

  private subscribe(layer: Layer): () => void {
    const sounds = new AssetCache<Sound>("sound", {
      make: (definition) => this.make(definition, layer.base),
      fail: (definition, id, error) => void this.report(explainFailure("sound", id, definition, error)),
      budgetShareOf: ({ samples }) => samples / MAX_SAMPLES,
      free() {},
      changed() {},
    });
    for (const id of layer.scene.ids("sound")) sounds.syncOne(layer.scene, id as number);
    return layer.messages.add(({ name, values }) => {
      const id = values[0] as number;
      if (name === "soundPlay") this.play(sounds.get(id), values[1] as number);
      else if (name === "soundAt") this.play(sounds.get(id), values[2] as number, values[1] as number[]);
      else if (name.startsWith("sound")) sounds.syncOne(layer.scene, id);
    });
  }

  private make({ name, values }: Message, base: URL | undefined): Sound | Promise<Sound> {
    if (name === "soundTone") {
      const samples = synthesise(...(values.slice(1) as [string, number, number, number]), SAMPLE_RATE);
      let buffer: AudioBuffer | undefined;
      return {
        samples: Math.max(0, Math.min(values[4] as number, MAX_SECONDS)) * SAMPLE_RATE,
        buffer() {
          buffer ??= bufferOf(samples());
          return buffer;
        },
      };
    }
    return this.downloader.load(resolveAsset(values[1] as string, base)).then(async (bytes) => {
      // `decodeAudioData` detaches the buffer that it is given, so it gets a copy of the shared bytes.
      const decoding = new OfflineAudioContext(1, 1, SAMPLE_RATE).decodeAudioData(bytes.slice().buffer);
      const buffer = await decoding.catch((cause) =>
        Promise.reject(new Error("it is not a sound that this browser can read", { cause })),
      );
      return { samples: buffer.length * buffer.numberOfChannels, buffer: () => buffer };
    });
  }

  private play(sound: Sound | undefined, volume: number, place?: readonly number[]): void {
    const { output, worldToListener } = this;
    if (sound === undefined || output?.state !== "running" || this.isMuted || this.voices >= MAX_VOICES) return;
    const source = new AudioBufferSourceNode(output, { buffer: sound.buffer() });
    let last: AudioNode = source.connect(new GainNode(output, { gain: LOUDNESS * clamp01(volume) }));
    if (place !== undefined && worldToListener !== undefined) {
      // The listener stays at the origin, and the sound is placed relative to it. A panner's defaults match the message
      // catalogue: beyond one metre, the volume is inversely proportional to the distance.
      const { x, y, z } = new Vector3().fromArray(place).applyMatrix4(worldToListener).clampScalar(-1e9, 1e9);
      last = last.connect(new PannerNode(output, { positionX: x || 0, positionY: y || 0, positionZ: z || 0 }));
    }
    last.connect(output.destination);
    this.voices++;
    source.onended = () => this.voices--;
    source.start();
  }
}

function bufferOf(samples: Float32Array<ArrayBuffer>): AudioBuffer {
  const buffer = new AudioBuffer({ length: samples.length, sampleRate: SAMPLE_RATE });
  buffer.copyToChannel(samples, 0);
  return buffer;
}

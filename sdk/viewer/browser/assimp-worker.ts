// The Web Worker that converts an AC3D file with Assimp. draw/browser-asset-loader.ts starts one for each file.

import { messageOf } from "../../core/printable.ts";
import { type AssimpFactory, convertAc3d } from "../render/assimp.ts";

declare const importScripts: (url: string) => void;
declare const assimpjs: AssimpFactory;

importScripts("assimpjs.js");

self.onmessage = ({ data }) =>
  assimpjs()
    .then((assimp) => convertAc3d(assimp, data))
    .then(postMessage, (error) => postMessage({ failure: messageOf(error) }));

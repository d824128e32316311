import { messageOf } from "../../core/printable.ts";
import { type AssimpFactory, convertAc3d } from "../render/assimp.ts";

declare const importScripts: (url: string) => void;
declare const assimpjs: AssimpFactory;

importScripts("assimpjs.js");

self.onmessage = ({ data }) =>
  assimpjs()
    .then((assimp) => convertAc3d(assimp, data))
    .then(postMessage, (error) => postMessage({ failure: messageOf(error) }));

import { type AssimpFactory, convertAc3d } from "../picture/assimp.ts";
import { messageOf } from "../printable.ts";

declare const importScripts: (url: string) => void;
declare const assimpjs: AssimpFactory;

importScripts("assimpjs.js");

self.onmessage = ({ data }) =>
  assimpjs()
    .then((assimp) => convertAc3d(assimp, data))
    .then(postMessage, (error) => postMessage({ failure: messageOf(error) }));

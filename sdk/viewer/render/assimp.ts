// Converts AC3D files to JSON with the WebAssembly build of Assimp. The browser runs it in a worker, and Node.js in the
// main thread.

interface Assimp {
  FileList: new () => { AddFile(name: string, bytes: Uint8Array): void; delete(): void };
  ConvertFileList(
    files: unknown,
    format: string,
  ): {
    IsSuccess(): boolean;
    GetFile(index: number): { GetContent(): Uint8Array };
    delete(): void;
  };
}

export type AssimpFactory = (options?: { wasmBinary: Uint8Array }) => Promise<Assimp>;

export function convertAc3d(assimp: Assimp, file: Uint8Array): string {
  const files = new assimp.FileList();
  files.AddFile("model.ac", file);
  const result = assimp.ConvertFileList(files, "assjson");
  try {
    if (!result.IsSuccess()) throw new Error("it is damaged, or holds nothing to draw");
    return new TextDecoder().decode(result.GetFile(0).GetContent());
  } finally {
    result.delete();
    files.delete();
  }
}

declare module '*.wasm' {
  /** The build compiles the folder of that name. See scripts/assembly.mjs. */
  const bytes: Uint8Array;
  export default bytes;
}

/** TypeScript declares these only among the libraries for browsers. */
declare namespace WebAssembly {
  class Module {
    constructor(bytes: Uint8Array);
  }
  class Memory {
    constructor(pages: { initial: number; maximum: number });
    readonly buffer: ArrayBuffer;
  }
  class Instance {
    constructor(module: Module, imports: object);
    readonly exports: unknown;
  }
}

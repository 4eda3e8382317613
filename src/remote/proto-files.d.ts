declare module '*.proto' {
  /** The build copies the file, and this is its path from the bundle. */
  const path: string;
  export default path;
}

/** The bundler gives a style sheet as its text. */
declare module '*.css' {
  const source: string;
  export default source;
}

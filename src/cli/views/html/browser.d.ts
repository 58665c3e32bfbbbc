/** The bundler gives browser.js as its text, which a page holds as its script. */
declare const source: string;
export default source;

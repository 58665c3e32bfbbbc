/** Node's conversions between bytes and text, which are faster than the portable ones. */
import { isAscii, isUtf8, transcode } from 'node:buffer';
import { codec } from '../document/bytes.js';

/** `transcode` is costly to call and makes a second copy, so it pays only between these sizes. */
const TRANSCODED = { least: 512, most: 1 << 20 };

/** A buffer that has crossed between threads arrives as a plain array of bytes, in which searching is slow. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function useNodeCodec(): void {
  codec.decode = decode;
  codec.decodeBytewise = (bytes) => asBuffer(bytes).toString('latin1');
  codec.isAscii = isAscii;
  codec.encode = (text) => Buffer.from(text);
  codec.concat = (parts) => Buffer.concat(parts);
}

/** Node's UTF-8 decoder is the slowest of the three ways, and is left for last. */
function decode(bytes: Uint8Array): string {
  if (isAscii(bytes)) return asBuffer(bytes).toString('latin1');
  const suitsTranscode = bytes.length > TRANSCODED.least && bytes.length < TRANSCODED.most && isUtf8(bytes);
  return suitsTranscode ? transcode(bytes, 'utf8', 'utf16le').toString('utf16le') : asBuffer(bytes).toString();
}

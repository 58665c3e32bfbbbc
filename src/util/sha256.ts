/** SHA-256 that is synchronous everywhere. Web Crypto will not do, because it only returns promises. */
import { hmac } from '@noble/hashes/hmac.js';
import { sha256 as portableSha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { nodeProcess } from './process.js';

interface NativeCrypto {
  hash?(algorithm: string, text: string): string;
  createHmac?(algorithm: string, key: string): { update(text: string): { digest(encoding: 'hex'): string } };
}

let native: NativeCrypto | undefined;

/** Node's own hashes are several times faster, so they are used where they exist. */
function nativeCrypto(): NativeCrypto {
  native ??= nodeProcess()?.getBuiltinModule?.('node:crypto') ?? {};
  return native;
}

const bytesOf = (text: string): Uint8Array => new TextEncoder().encode(text);

/** Returns the hash of the text's UTF-8, in hexadecimal. */
export function sha256(text: string): string {
  return nativeCrypto().hash?.('sha256', text) ?? bytesToHex(portableSha256(bytesOf(text)));
}

export function hmacSha256(key: string, text: string): string {
  return (
    nativeCrypto().createHmac?.('sha256', key).update(text).digest('hex') ??
    bytesToHex(hmac(portableSha256, bytesOf(key), bytesOf(text)))
  );
}

/** The headers of images of a given size, in base64. */
const base64 = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part, 'latin1'))).toString('base64');
const little = (value, length) => Array.from({ length }, (_, index) => (value >>> (8 * index)) & 0xff);
const big = (value, length) => little(value, length).reverse();
const zeros = (length) => new Uint8Array(length);
const webp = (chunk, ...parts) => base64('RIFF', zeros(4), 'WEBP', chunk, zeros(4), ...parts);
const frame = (marker, width, height) => [0xff, marker, 0, 8, 8, ...big(height, 2), ...big(width, 2), 0];

export const png = (width, height, padding = 0) =>
  base64('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', big(width, 4), big(height, 4), zeros(padding));

export const images = {
  png,
  gif: (width, height) => base64('GIF89a', little(width, 2), little(height, 2)),
  jpeg: (width, height) => base64('\xff\xd8', frame(0xc0, width, height)),
  'progressive jpeg after a thumbnail, a Huffman table and a fill byte': (width, height) =>
    base64(
      '\xff\xd8\xff\xe1',
      big(50_012, 2),
      frame(0xc0, 9, 9),
      zeros(50_000),
      frame(0xc4, 7, 7),
      '\xff',
      frame(0xc2, width, height),
    ),
  'lossy webp': (width, height) => webp('VP8 ', zeros(3), '\x9d\x01\x2a', little(width, 2), little(height, 2)),
  'lossless webp': (width, height) => webp('VP8L', '\x2f', little((width - 1) | ((height - 1) << 14), 4)),
  'extended webp': (width, height) => webp('VP8X', zeros(4), little(width - 1, 3), little(height - 1, 3)),
};

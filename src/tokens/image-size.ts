export interface Size {
  width: number;
  height: number;
}

/** Decodes only the bytes asked for. Past the end of the data they are zero. */
function bytesAt(data: string, offset: number, length: number): Buffer {
  const bytes = Buffer.alloc(length + 2);
  const first = Math.floor(offset / 3) * 4;
  bytes.write(data.slice(first, first + Math.ceil(bytes.length / 3) * 4), 'base64');
  return bytes.subarray(offset % 3);
}

/** Walks the segments up to the frame header, stepping over thumbnails and other metadata. */
function jpegSize(data: string): Size | undefined {
  for (let offset = 2; ; ) {
    const segment = bytesAt(data, offset, 9);
    const marker = segment.readUInt8(1);
    if (segment[0] !== 0xff) return undefined;
    const isFrame = marker >> 4 === 0xc && marker !== 0xc4 && marker !== 0xc8 && marker !== 0xcc;
    if (isFrame) return { width: segment.readUInt16BE(7), height: segment.readUInt16BE(5) };
    offset += marker === 0xff ? 1 : 2 + segment.readUInt16BE(2);
  }
}

function webpSize(head: Buffer): Size | undefined {
  switch (head.toString('latin1', 12, 16)) {
    case 'VP8 ':
      return { width: head.readUInt16LE(26) & 0x3fff, height: head.readUInt16LE(28) & 0x3fff };
    case 'VP8L':
      return { width: (head.readUInt16LE(21) & 0x3fff) + 1, height: ((head.readUInt32LE(21) >> 14) & 0x3fff) + 1 };
    case 'VP8X':
      return { width: head.readUIntLE(24, 3) + 1, height: head.readUIntLE(27, 3) + 1 };
    default:
      return undefined;
  }
}

function statedSize(data: string): Size | undefined {
  const head = bytesAt(data, 0, 30);
  const magic = head.toString('latin1', 0, 12);
  if (magic.startsWith('\x89PNG')) return { width: head.readUInt32BE(16), height: head.readUInt32BE(20) };
  if (magic.startsWith('GIF8')) return { width: head.readUInt16LE(6), height: head.readUInt16LE(8) };
  if (magic.startsWith('\xff\xd8')) return jpegSize(data);
  return magic.startsWith('RIFF') && magic.endsWith('WEBP') ? webpSize(head) : undefined;
}

/** The size of a PNG, JPEG, GIF or WebP image, from the header of its base64. */
export function imageSize(data: string): Size | undefined {
  // Line breaks would shift every offset. MIME puts the first after 76 characters.
  const size = statedSize(/\s/.test(data.slice(0, 80)) ? data.replace(/\s/g, '') : data);
  return size && size.width > 0 && size.height > 0 ? size : undefined;
}

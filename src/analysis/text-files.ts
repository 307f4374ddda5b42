import { closeSync, openSync, readSync } from 'fs';
import { UserError } from '../core/user-error';

/** Several times the manifests of an edge with 20,000 hosts. */
const MOST_BYTES = 64 * 1024 * 1024;
const CHUNK_BYTES = 1024 * 1024;

/** The PATH that stands for standard input. */
export const STDIN = '-';

/** A user's file as text, with no byte order mark. */
export function readText(path: string): string {
  const bytes = readBytes(path);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new UserError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** In chunks, because a pipe does not say how large it is. */
export function readBytes(path: string): Buffer {
  const descriptor = path === STDIN ? 0 : openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    const chunks: Buffer[] = [];
    for (let total = 0, size; (size = readSync(descriptor, buffer)) > 0;) {
      if ((total += size) > MOST_BYTES) {
        throw new UserError(`${path} is larger than ${MOST_BYTES / 2 ** 20} MiB, which is the limit for one file. Split it.`);
      }
      chunks.push(Buffer.from(buffer.subarray(0, size)));
    }
    return Buffer.concat(chunks);
  } finally {
    if (path !== STDIN) {
      closeSync(descriptor);
    }
  }
}

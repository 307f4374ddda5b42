import { fromByteArray, isValid, isValidCIDR, parse, parseCIDR } from 'ipaddr.js';
import { Literals, Request } from './router';

export interface AddressList {
  /** Whether the client's address is in it. */
  has(request: Request): boolean;
}

/** A list of addresses and ranges. It is `undefined` if an entry is neither, such as a host name. */
export function addressList(entries: string[]): AddressList | undefined {
  const exact = entries.map((entry) => (isValid(entry) ? `${entry}/${entry.includes(':') ? 128 : 32}` : entry));
  if (!exact.every(isValidCIDR)) {
    return undefined;
  }
  const literals: Literals = { exact };
  const ranges = exact.map(parseCIDR);
  return {
    has(request) {
      const address = parse(request.read('source', literals)!);
      return ranges.some((range) => range[0].kind() === address.kind() && address.match(range));
    },
  };
}

/** The first address of a range, and the first after it. Between such boundaries, no list tells addresses apart. */
export function boundaries(range: string): string[] {
  const [address, bits] = parseCIDR(range);
  const bytes = address.toByteArray();
  const size = 2n ** BigInt(bytes.length * 8 - bits);
  const first = (BigInt(`0x${Buffer.from(bytes).toString('hex')}`) / size) * size;
  return [first, (first + size) % 2n ** BigInt(bytes.length * 8)]
    .map((value) => fromByteArray([...Buffer.from(value.toString(16).padStart(bytes.length * 2, '0'), 'hex')]).toString());
}

/**
 * Lists of `s64` to and from lists of numbers. Both go by 32-bit halves, low half first, since a `BigInt` for each node
 * would cost more than the rest of a call.
 *
 * @module
 */

const HIGH = 2 ** 32;

function halvesOf(wide: BigInt64Array): Int32Array {
  return new Int32Array(wide.buffer, wide.byteOffset, 2 * wide.length);
}

/** Exact up to 2^53, which is 8 PiB; rounded beyond. */
export function toNumbers(wide: BigInt64Array): number[] {
  const halves = halvesOf(wide);
  const numbers = [];
  for (let at = 0, end = halves.length; at < end; at += 2) {
    numbers.push((halves[at + 1] as number) * HIGH + ((halves[at] as number) >>> 0));
  }
  return numbers;
}

export function toIntegers(numbers: ArrayLike<number>): BigInt64Array {
  const wide = new BigInt64Array(numbers.length);
  const halves = halvesOf(wide);
  for (let at = 0, end = numbers.length; at < end; at++) {
    const number = numbers[at] as number;
    if (number === (number & 0x7fffffff)) {
      halves[2 * at] = number;
    } else if (Number.isInteger(number) && Math.abs(number) < 2 ** 63) {
      wide[at] = BigInt(number);
    } else {
      throw new TypeError(`expected a whole number at index ${at}, found ${number}`);
    }
  }
  return wide;
}

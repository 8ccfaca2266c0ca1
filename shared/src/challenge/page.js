// Sends the challenge's form by itself, with a proof of work. The page holds this file without its comments.
"use strict";

/** How long the first attempt works before it sends the form with no proof, in milliseconds. */
const PATIENCE = 500;
const MOST_ATTEMPTS = 3;
const MEMORY = "facetgate-attempts";

/**
 * SHA-256's constants: the first 32 bits of the fractions of the first primes' roots.
 * @param {number} count
 * @param {(prime: number) => number} root
 */
function constants(count, root) {
  /** @type {number[]} */
  const primes = [];
  for (let n = 2; primes.length < count; n++) if (primes.every((prime) => n % prime)) primes.push(n);
  return Int32Array.from(primes, (prime) => (root(prime) % 1) * 2 ** 32);
}
const START = constants(8, Math.sqrt);
const ROUNDS = constants(64, Math.cbrt);

/**
 * The first word of one block's SHA-256. `crypto.subtle` is missing on plain HTTP, and is slow for short inputs.
 * @param {Int32Array} w the block, and room for its 48 derived words
 */
function hash(w) {
  let a = START[0], b = START[1], c = START[2], d = START[3], e = START[4], f = START[5], g = START[6], h = START[7];
  for (let i = 0; i < 64; i++) {
    if (i > 15) {
      const x = w[i - 15], y = w[i - 2];
      w[i] = w[i - 16] + w[i - 7] + ((x >>> 7 | x << 25) ^ (x >>> 18 | x << 14) ^ x >>> 3)
        + ((y >>> 17 | y << 15) ^ (y >>> 19 | y << 13) ^ y >>> 10);
    }
    const s = h + ((e >>> 6 | e << 26) ^ (e >>> 11 | e << 21) ^ (e >>> 25 | e << 7)) + (e & f ^ ~e & g) + ROUNDS[i] + w[i] | 0;
    const t = ((a >>> 2 | a << 30) ^ (a >>> 13 | a << 19) ^ (a >>> 22 | a << 10)) + (a & b ^ a & c ^ b & c) | 0;
    h = g; g = f; f = e; e = d + s | 0; d = c; c = b; b = a; a = s + t | 0;
  }
  return a + START[0];
}

/**
 * The ticket and two more words, whose hash starts with `bits` zeros. Empty if `deadline` comes first.
 * @param {string} ticket three words in hex
 * @param {number} bits
 * @param {number} deadline
 */
function prove(ticket, bits, deadline) {
  const w = new Int32Array(64);
  for (let i = 0; i < 3; i++) w[i] = parseInt(ticket.slice(i * 8, i * 8 + 8), 16);
  // Everyone has the same ticket, and two visitors with one proof would share one pass's rate.
  crypto.getRandomValues(w.subarray(3, 5));
  // The padding of a message of 160 bits.
  w[5] = 1 << 31;
  w[15] = 160;
  while (Math.clz32(hash(w)) < bits) if (++w[4] % 1024 === 0 && Date.now() > deadline) return "";
  return Array.from(w.subarray(0, 5), (word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
}

/**
 * How often this tab has just tried for `url`. A pass that does not work must not make an endless loop.
 * @param {string} url
 */
function countAttempt(url) {
  let earlier = 0;
  /** @param {string | null} noted */
  const next = (noted) => {
    const [count, at, where] = (noted || "").split(" ");
    if (where === url && Date.now() - Number(at) < 30000) earlier = Number(count);
    return [earlier + 1, Date.now(), url].join(" ");
  };
  try {
    sessionStorage.setItem(MEMORY, next(sessionStorage.getItem(MEMORY)));
  } catch {
    // A browser that refuses cookies refuses storage too, but keeps the window's name.
    window.name = next(window.name);
  }
  return earlier;
}

const form = document.forms[0];
const earlier = countAttempt(form.action);
if (earlier < MOST_ATTEMPTS) {
  const proof = prove(form.dataset.ticket || "", Number(form.dataset.bits), Date.now() + (earlier ? 15000 : PATIENCE));
  // If we are back here, the cookie may not have been kept, so ask for the pass in the URL too.
  form.action += proof + (earlier ? "-url" : "") + location.hash;
  form.submit();
}

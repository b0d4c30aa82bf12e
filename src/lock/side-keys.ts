const CRC_POLYNOMIAL = 0x11021;
const SLOT_COUNT = 16_384;

/**
 * Names a key that lives beside a lock, in the same cluster hash slot, so that one script may touch both.
 * `clientPrefix` is ioredis's `keyPrefix`, which the client will put before both names.
 */
export function sideKey(clientPrefix: string, name: string, role: "queue" | "fence"): string {
  const stored = clientPrefix + name;
  if (!/[{}]/.test(stored)) return `${name}:stocklock-${role}{${stored}}`;
  const hasHashTag = /^[^{]*\{[^}]+\}/.test(stored);
  if (hasHashTag) return `${name}:stocklock-${role}`;
  // A name such as "a}b" is hashed whole, yet cannot stand between braces.
  return `{${tagForSlot(crc16(stored) % SLOT_COUNT)}}:stocklock-${role}:${name}`;
}

/** Two last bytes can steer a CRC to any value. Tries beginnings until those two are letters or digits. */
function tagForSlot(slot: number): string {
  let wanted = slot;
  for (let bit = 0; bit < 16; bit++) wanted = (wanted & 1 ? wanted ^ CRC_POLYNOMIAL : wanted) >> 1;
  for (let start = 0; ; start++) {
    const ending = wanted ^ crc16(String(start));
    const tag = start + String.fromCharCode(ending >> 8, ending & 0xff);
    if (/^\w+$/.test(tag)) return tag;
  }
}

/** CRC-16/XMODEM, with which Redis Cluster maps keys to slots. */
function crc16(text: string): number {
  let crc = 0;
  for (const byte of Buffer.from(text)) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? (crc << 1) ^ CRC_POLYNOMIAL : crc << 1;
  }
  return crc;
}

const CRC_POLYNOMIAL = 0x11021;
const SLOT_COUNT = 16_384;

export function hashTagOf(key: string): string | undefined {
  return /^[^{]*\{([^}]+)\}/.exec(key)?.[1];
}

export function slotOf(key: string): number {
  return crc16(hashTagOf(key) ?? key) % SLOT_COUNT;
}

/** The last two bytes can give a CRC any value. Tries prefixes until those two are letters or digits. */
export function tagForSlot(slot: number): string {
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

import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../stack/until.js";
import { BASKET_LOCK, LOCK_PREFIX } from "../../stock/rounds/locks.js";
import { freezeIfHolder } from "../freeze.js";
import { WRAPPING } from "./baskets.js";
import { type Drill, LOCK_TTL_MS, metric, type Scene } from "./drill.js";

const SLOW_READ_MS = 400;
const MAX_FREEZES = 6;

export const nodeDrills: Drill[] = [
  {
    name: "holder-killed",
    about: "A node is killed while it has the lock",
    async inject(scene) {
      const { victim, crowd, tell } = scene;
      await freezeAfterItsRead(scene, itemLock(scene));
      await victim.kill();
      tell(`${victim.name} was killed in the middle of a sale.`);
      await crowd.buysOn();
      tell("The others went on, and nginx repeated its requests on them.");
      await victim.start();
    },
  },
  {
    name: "holder-frozen",
    about: "A node freezes between its read and its write, and continues after its lease has expired",
    inject: (scene) => freezePastItsLease(scene, itemLock(scene)),
  },
  {
    name: "basket-kills",
    about: "Nodes are frozen and killed while they sell baskets that list shared items in opposite orders",
    items: 2,
    baskets: "only",
    productOnly: true,
    async inject(scene) {
      const { shop, victim, crowd, client, tell } = scene;
      await freezePastItsLease(scene, LOCK_PREFIX + WRAPPING);
      await until(`${victim.name} to have the basket lock`, () =>
        freezeIfHolder(victim, () => client.get(BASKET_LOCK)),
      );
      await victim.kill();
      await crowd.buysOn();
      await victim.start();
      tell(`${victim.name} was killed with the basket lock, and started again.`);
      const other = shop.nodes.at(-1);
      await crowd.buysOn();
      await other?.kill();
      tell(`Then ${other?.name} was killed, whatever it was doing.`);
    },
  },
  {
    name: "slow-work",
    about: "The work under the lock takes longer than the TTL",
    mayRefuse: true,
    async inject({ victim, cables, isProduct, tell, check }) {
      cables.mysql.delay(1.2 * LOCK_TTL_MS);
      await sleep(4 * LOCK_TTL_MS);
      if (isProduct) await until("a renewal", async () => (await metric(victim, "lock_renewals_total")) > 1);
      cables.mysql.restore();
      tell(`For a while, each of ${victim.name}'s queries took longer than the TTL of ${LOCK_TTL_MS} ms.`);
      if (!isProduct) return;
      tell(`Its watchdog renewed the lease ${await metric(victim, "lock_renewals_total")} times.`);
      check((await metric(victim, "lock_lost_total")) === 0, "A lease was lost although its holder was alive.");
    },
  },
  {
    name: "rolling-restart",
    about: "Every node is restarted in turn",
    async inject({ shop, crowd, tell }) {
      for (const node of shop.nodes) {
        await node.stop();
        await node.start();
        await crowd.buysOn();
      }
      tell("Each node got SIGTERM, and was started again.");
    },
  },
];

function itemLock({ skus }: Scene): string {
  return LOCK_PREFIX + skus[0];
}

async function freezePastItsLease(scene: Scene, lockKey: string): Promise<void> {
  const { victim, crowd, isProduct, tell, check } = scene;
  const conflicts = (): Promise<number> => metric(victim, "version_conflicts_total");
  const before = isProduct ? await conflicts() : 0;
  const refusedWrites = async (): Promise<number> => (await conflicts()) - before;
  let freezes = 0;
  // On a busy machine a freeze can come too late, after the write. Then there is another.
  for (; freezes < 2 || (isProduct && freezes < MAX_FREEZES && (await refusedWrites()) === 0); freezes++) {
    await freezeAfterItsRead(scene, lockKey);
    await crowd.buysOn();
    victim.thaw();
    await crowd.buysOn();
  }
  tell(
    `${freezes} times, ${victim.name} was frozen in the middle of a sale, and continued after the others had sold more.`,
  );
  if (!isProduct) return;
  const refused = await refusedWrites();
  tell(`The version check refused ${refused} of its writes.`);
  check(refused > 0, "The version check refused no late write.");
}

/** Slow answers from MySQL keep the victim waiting for its read, which is long enough to catch it there. */
async function freezeAfterItsRead({ victim, cables, client, hasLock }: Scene, lockKey: string): Promise<void> {
  const readOwner = (): Promise<unknown> => client.get(lockKey);
  cables.mysql.delay(SLOW_READ_MS);
  if (hasLock) {
    // A lease from before the delay may be past its read already.
    const earlierOwner = await readOwner();
    await until(`${victim.name} to have the lock`, async () => {
      const owner = await readOwner();
      await sleep(SLOW_READ_MS / 8);
      return owner && owner !== earlierOwner && owner === (await readOwner()) && freezeIfHolder(victim, readOwner);
    });
  } else {
    await sleep(SLOW_READ_MS / 2);
    victim.freeze();
  }
  cables.mysql.restore();
}

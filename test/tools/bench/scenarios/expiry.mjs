import { inParallel } from "../../../harness/processes.mjs";
import { connect, interleave, latencies, quantile, ratios, throughput } from "../load.mjs";
import { bytesOf, podReview, setUpCluster } from "../setup.mjs";

/** Far below the default, so that every entry expires in each round. */
const TTL_SECONDS = 2;

export default async function measure({ moreRounds, roundMs }) {
  const { module, tenant } = await setUpCluster();
  const bodies = await inParallel([...Array(10).keys()], 4, async index =>
    bytesOf(await podReview(tenant, await tenant.machineSet(`db${index}`))),
  );
  const next = index => bodies[index % bodies.length];
  const start = async seconds =>
    connect((await module.start("admission", { LINEAGE_CACHE_TTL_SECONDS: String(seconds) })).urlOf("mutate"), 64);
  const [expiring, lasting] = [await start(TTL_SECONDS), await start(86_400)];

  const peak = await interleave(
    { rounds: 1, warmUp: 2 },
    {
      expiring: () => throughput(expiring, next, { ms: roundMs }),
      lasting: () => throughput(lasting, next, { ms: roundMs }),
    },
  );
  const perSecond = peak.lasting[0] / 2;
  const p99 = call => async () => {
    // While the other server ran, this one's entries went cold, which a busy one's never do.
    await latencies(call, next, { perSecond, ms: roundMs / 3 });
    return quantile(await latencies(call, next, { perSecond, ms: (4 * roundMs) / 3 }), 0.99);
  };
  const results = await interleave({ rounds: moreRounds }, { expiring: p99(expiring), lasting: p99(lasting) });
  return [
    {
      work: "p99 at half of peak load across expiries, against no expiry",
      values: ratios(results.expiring, results.lasting),
      most: 2,
      goal: 1.1,
    },
    { work: "That p99", values: results.expiring, unit: "ms" },
  ];
}

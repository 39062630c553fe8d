import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/**
 * A reply is garbage within moments, and V8 would let the heap grow fourfold before it collects. This keeps the heap
 * close to what is in use, and gives a function to call on a large reply.
 */
export function keepHeapSmall(): () => void {
  for (const flag of ['--heap-growing-percent=10', '--semi-space-growth-factor=1', '--expose-gc']) {
    setFlagsFromString(flag);
  }
  const collect = () => runInNewContext('gc')();
  return () => {
    // Now for the replies before this one, and again once the SDK has let go of this one.
    collect();
    setImmediate(collect);
  };
}

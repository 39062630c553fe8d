/** Strict enough to tell a region from the rest of a host name, and from an availability zone. */
const REGION = /^[a-z]{2,4}(-[a-z]+)?-(north|south|east|west|central){1,2}-\d+$/;

export const isRegion = (text: string): boolean => REGION.test(text);

const PARTITIONS: [prefix: string, partition: string][] = [
  ['cn-', 'aws-cn'],
  ['us-gov-', 'aws-us-gov'],
  ['eusc-', 'aws-eusc'],
  ['us-iso-', 'aws-iso'],
  ['us-isob-', 'aws-iso-b'],
  ['eu-isoe-', 'aws-iso-e'],
  ['us-isof-', 'aws-iso-f'],
];

export const partitionOf = (region: string): string =>
  PARTITIONS.find(([prefix]) => region.startsWith(prefix))?.[1] ?? 'aws';

/** Strict enough to tell a region from the rest of a host name, and from an availability zone. */
const REGION = /^[a-z]{2,4}(-[a-z]+)?-(north|south|east|west|central){1,2}-\d+$/;

export const isRegion = (text: string): boolean => REGION.test(text);

export const CONSUMER_FORM = 'ecs:CLUSTER/SERVICE';

/** `cluster/service` from `ecs:cluster/service` or a service's ARN. Absent for anything else. */
export function serviceNamed(typed: string): string | undefined {
  const form = /^(?:ecs\s*:\s*|arn:[\w-]+:ecs:[\w-]+:\d{12}:service\/)(\w[\w-]{0,254})\s*\/\s*(\w[\w-]{0,254})$/i;
  const [, cluster, name] = form.exec(typed.trim()) ?? [];
  return name && `${cluster}/${name}`;
}

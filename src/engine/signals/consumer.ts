/** Whatever takes a queue's messages and can be seen from AWS. */
export interface Consumer {
  kind: 'Lambda' | 'ECS' | 'pipe';
  name: string;
  /** With its alias, version or cluster. */
  label: string;
  /** It is meant to be polling. */
  enabled: boolean;
  logGroup: string | undefined;
}

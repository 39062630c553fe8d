// The read calls of SNS, EventBridge and KMS.
import { AwsError, page } from './errors.js';

function found(thing, status, type) {
  if (thing) return thing;
  throw new AwsError(status, type, 'The resource does not exist.');
}

export function snsApi(world) {
  const topicOf = (arn) =>
    found(
      world.topics.find((topic) => topic.arn === arn),
      404,
      'NotFound',
    );
  const all = () => world.topics.flatMap((topic) => topic.subscriptions);
  const describe = ({ arn, queue, pending }) => ({
    SubscriptionArn: pending ? 'PendingConfirmation' : arn,
    Owner: world.account,
    TopicArn: arn.slice(0, arn.lastIndexOf(':')),
    Protocol: queue ? 'sqs' : 'https',
    Endpoint: queue?.arn ?? 'https://hooks.example.com/events',
  });
  const list = (subscriptions, token) => {
    const { items, next } = page(subscriptions, token, 100);
    return { Subscriptions: { member: items.map(describe) }, NextToken: next };
  };
  const attributes = (values) => ({
    Attributes: {
      entry: Object.entries(values)
        .filter(([, value]) => value !== undefined)
        .map(([key, value]) => ({ key, value })),
    },
  });

  return {
    ListSubscriptions: ({ NextToken }) => list(all(), NextToken),
    ListSubscriptionsByTopic: ({ TopicArn, NextToken }) => list(topicOf(TopicArn).subscriptions, NextToken),
    GetTopicAttributes: ({ TopicArn }) =>
      attributes({ TopicArn, SubscriptionsConfirmed: topicOf(TopicArn).subscriptions.length }),
    GetSubscriptionAttributes({ SubscriptionArn }) {
      const subscription = found(
        all().find(({ arn }) => arn === SubscriptionArn),
        404,
        'NotFound',
      );
      const { filter, dlq } = subscription;
      return attributes({
        ...describe(subscription),
        PendingConfirmation: 'false',
        RawMessageDelivery: 'false',
        RedrivePolicy: dlq && JSON.stringify({ deadLetterTargetArn: dlq.arn }),
        FilterPolicy: filter && JSON.stringify(filter),
        FilterPolicyScope: filter && 'MessageAttributes',
      });
    },
  };
}

export function eventsApi(world) {
  const onBus = (bus = 'default') => world.rules.filter((rule) => rule.bus === bus.replace(/^arn:.*\//, ''));
  const ruleOf = (name, bus) =>
    found(
      onBus(bus).find((rule) => rule.name === name),
      400,
      'ResourceNotFoundException',
    );
  return {
    ListEventBuses: () => ({
      EventBuses: [...new Set(['default', ...world.rules.map(({ bus }) => bus)])].map((Name) => ({
        Name,
        Arn: world.arn('events', `event-bus/${Name}`),
      })),
    }),
    ListRuleNamesByTarget: ({ TargetArn, EventBusName }) => ({
      RuleNames: onBus(EventBusName)
        .filter(({ queue }) => queue?.arn === TargetArn)
        .map(({ name }) => name),
    }),
    DescribeRule({ Name, EventBusName }) {
      const { arn, bus, enabled } = ruleOf(Name, EventBusName);
      return {
        Name,
        Arn: arn,
        EventBusName: bus,
        State: enabled ? 'ENABLED' : 'DISABLED',
        EventPattern: '{"source":["shop"]}',
      };
    },
    ListTargetsByRule({ Rule, EventBusName }) {
      const { queue } = ruleOf(Rule, EventBusName);
      return { Targets: queue ? [{ Id: 'target-0', Arn: queue.arn }] : [] };
    },
  };
}

export function kmsApi(world, { epoch }) {
  const keyOf = (reference) =>
    found(
      world.keys.find(({ id, arn, alias }) => [id, arn, alias].includes(reference)),
      400,
      'NotFoundException',
    );
  return {
    DescribeKey({ KeyId }) {
      const { id, arn, state, deletionAt } = keyOf(KeyId);
      return {
        KeyMetadata: {
          KeyId: id,
          Arn: arn,
          AWSAccountId: world.account,
          KeyManager: 'CUSTOMER',
          KeyState: state,
          DeletionDate: deletionAt && epoch(deletionAt),
          Enabled: state === 'Enabled',
        },
      };
    },
    GetKeyPolicy({ KeyId }) {
      const root = {
        Effect: 'Allow',
        Principal: { AWS: `arn:aws:iam::${world.account}:root` },
        Action: 'kms:*',
        Resource: '*',
      };
      const services = keyOf(KeyId).principals.map((Service) => ({
        Effect: 'Allow',
        Principal: { Service },
        Action: ['kms:GenerateDataKey*', 'kms:Decrypt'],
        Resource: '*',
      }));
      return {
        PolicyName: 'default',
        Policy: JSON.stringify({ Version: '2012-10-17', Statement: [root, ...services] }),
      };
    },
  };
}

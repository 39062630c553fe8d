import { AwsError, page } from './errors.js';

const DELIVERY_SECONDS = 300;

/** LookupEvents. */
export function cloudTrailApi(world, { epoch }) {
  const indexOf = ({ index = [], sure }) => (sure || world.quirks.trailIndexesAll ? index : []);
  const usernameOf = ({ actor }) => actor.user ?? actor.session;
  const VALUES = {
    EventName: ({ name }) => [name],
    EventSource: ({ service }) => [`${service}.amazonaws.com`],
    ReadOnly: ({ readOnly = false }) => [String(readOnly)],
    ResourceName: indexOf,
    Username: (change) => [usernameOf(change)],
    EventId: ({ id }) => [id],
  };

  function identityOf({ user, role, session, invokedBy }) {
    const common = { accountId: world.account, accessKeyId: 'ASIAEXAMPLEEXAMPLE00', invokedBy };
    if (user) return { type: 'IAMUser', arn: `arn:aws:iam::${world.account}:user/${user}`, userName: user, ...common };
    const sessionIssuer = { type: 'Role', arn: `arn:aws:iam::${world.account}:role/${role}`, userName: role };
    return {
      type: 'AssumedRole',
      arn: `arn:aws:sts::${world.account}:assumed-role/${role}/${session}`,
      sessionContext: { sessionIssuer },
      ...common,
    };
  }

  function describe(change) {
    const { at, id, actor, service, name, parameters, response = null, readOnly = false, errorCode } = change;
    const record = {
      eventVersion: '1.11',
      userIdentity: identityOf(actor),
      eventTime: new Date(epoch(at) * 1000).toISOString().replace('.000', ''),
      eventSource: `${service}.amazonaws.com`,
      eventName: name,
      awsRegion: world.region,
      sourceIPAddress: actor.invokedBy ?? '203.0.113.7',
      userAgent: actor.userAgent,
      errorCode,
      requestParameters: parameters,
      responseElements: errorCode ? null : response,
      eventID: id,
      readOnly,
      eventType: 'AwsApiCall',
      managementEvent: true,
      eventCategory: 'Management',
      sessionCredentialFromConsole: actor.fromConsole && 'true',
    };
    return {
      EventId: id,
      EventName: name,
      EventTime: epoch(at),
      EventSource: record.eventSource,
      ReadOnly: String(readOnly),
      Username: usernameOf(change),
      Resources: indexOf(change).map((ResourceName) => ({ ResourceName })),
      CloudTrailEvent: JSON.stringify(record),
    };
  }

  return {
    LookupEvents({
      LookupAttributes: [wanted, extra] = [],
      StartTime = 0,
      EndTime = Infinity,
      MaxResults = 50,
      NextToken,
    }) {
      if (extra || (wanted && !VALUES[wanted.AttributeKey]))
        throw new AwsError(400, 'InvalidLookupAttributesException', 'Give one attribute that the drills serve.');
      if (MaxResults > 50) throw new AwsError(400, 'InvalidMaxResultsException', 'MaxResults is at most 50.');
      const found = world.changes.filter(
        (change) =>
          change.at <= world.now - DELIVERY_SECONDS &&
          epoch(change.at) >= StartTime &&
          epoch(change.at) <= EndTime &&
          (!wanted || VALUES[wanted.AttributeKey](change).includes(wanted.AttributeValue)),
      );
      const { items, next } = page(found.reverse(), NextToken, MaxResults);
      return { Events: items.map(describe), NextToken: next };
    },
  };
}

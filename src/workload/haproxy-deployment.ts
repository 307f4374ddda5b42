import { ApiObject, Duration } from 'cdk8s';
import { Construct } from 'constructs';
import { addConfigMap, CONFIG_FILE, readConfig, readFiles } from './config-map';
import { haproxyContainers } from './containers';
import { readHardStop } from './drain';
import { ConfigChangeStrategy, HaproxyDeploymentProps } from './haproxy-deployment-props';
import { addMetrics, METRICS_PORT_NAME } from './metrics';
import { readPodSettings } from './pod';
import { renderPodConfig } from './pod-config';
import { checkPrivatePorts, checkPublicPorts, HEALTH_PORT_NAME, PrivatePort } from './private-listeners';
import { addRollout } from './rollout';
import { addPublicService, readPorts } from './service';
import { configVolume, planVolumes } from './volumes';
import { nonEmpty, sortedUnique } from '../core/collections';
import { Findings } from '../core/findings';
import { OBJECT_NAME, SERVICE_NAME } from '../core/formats';
import { Input } from '../core/input';
import { readMetadataOptions, readName, readNamespace } from '../core/objects';
import { findListeners } from '../haproxy-cfg/listeners';
import { parseConfig } from '../haproxy-cfg/parse';
import { HaproxyRelease } from '../versions/release';

const FIRST_UNPRIVILEGED_PORT = 1024;

/**
 * HAProxy with your own config, as a Deployment and a Service, upgraded without dropping a request.
 *
 * For a setting that has no prop, call `addJsonPatch` on one of the objects that it exposes.
 */
export class HaproxyDeployment extends Construct {
  /** The name of the Deployment and of its public Service. */
  public readonly name: string;

  /** The namespace of the objects, if the props or the chart name one. */
  public readonly namespace?: string;

  /** The series, edition and image that the pods run. */
  public readonly release: HaproxyRelease;

  /** The labels that select the pods, for a NetworkPolicy or a Service of your own. */
  public readonly selectorLabels: Record<string, string>;

  /** The Deployment, which is also the default child. */
  public readonly deployment: ApiObject;

  /** The public Service. */
  public readonly service: ApiObject;

  /** The ConfigMap with the config and the files. */
  public readonly configMap: ApiObject;

  /** The Service for metrics, unless they are switched off. */
  public readonly metricsService?: ApiObject;

  /** The ServiceMonitor, if one was asked for. */
  public readonly serviceMonitor?: ApiObject;

  /** The PodDisruptionBudget, unless it is switched off. */
  public readonly disruptionBudget?: ApiObject;

  /** The HorizontalPodAutoscaler, if one was asked for. */
  public readonly autoscaler?: ApiObject;

  constructor(scope: Construct, id: string, props: HaproxyDeploymentProps) {
    super(scope, id);
    const findings = Findings.of(this);
    const input = Input.of(props, findings);

    this.name = readName(input.get('name'), SERVICE_NAME);
    this.namespace = readNamespace(input.get('namespace'), this);
    this.release = HaproxyRelease._read(input);
    // A Deployment's selector is immutable, so these must never change.
    const selector = this.selectorLabels = {
      'app.kubernetes.io/name': 'haproxy',
      'app.kubernetes.io/instance': this.name,
      'app.kubernetes.io/component': 'proxy',
    };
    const { labels, annotations } = readMetadataOptions(input);
    const metadata = { name: this.name, namespace: this.namespace, labels: { ...selector, ...labels }, annotations };
    const pod = readPodSettings(input, selector);
    const ports = readPorts(input.get('ports'));
    const reloadsInPlace = input.get('onConfigChange').oneOf(Object.values(ConfigChangeStrategy)) === ConfigChangeStrategy.RELOAD;

    this.service = addPublicService(this, input.get('service'), metadata, selector, ports);
    const metrics = addMetrics(this, input.get('metrics'), metadata, selector);
    this.metricsService = metrics?.service;
    this.serviceMonitor = metrics?.serviceMonitor;
    const privatePorts: PrivatePort[] = [
      { name: HEALTH_PORT_NAME, port: input.get('healthPort').integer(FIRST_UNPRIVILEGED_PORT, 65535) ?? 1042, prop: 'healthPort' },
      ...metrics ? [{ name: METRICS_PORT_NAME, port: metrics.port, prop: 'metrics.port' } as const] : [],
    ];

    const userConfig = readConfig(input.get('config'));
    const config = userConfig ?? parseConfig('');
    const listeners = findListeners(config);
    const sidecarPorts = (pod.spec.initContainers ?? []).flatMap((sidecar) => sidecar.ports ?? []).map((port) => port.containerPort);
    checkPrivatePorts(privatePorts, ports, listeners, sidecarPorts, findings);
    if (userConfig) {
      checkPublicPorts(ports, config, listeners, sidecarPorts, findings);
    }

    const tlsSecrets = sortedUnique(input.get('tlsSecrets').texts(OBJECT_NAME));
    const volumes = planVolumes({ tlsSecrets, config, sockets: listeners.sockets }, pod, findings);
    const containers = haproxyContainers(this.release, pod, volumes, [
      ...ports.map(({ name, containerPort, protocol }) => ({ name, containerPort, protocol })),
      ...privatePorts.map(({ name, port }) => ({ name, containerPort: port, protocol: 'TCP' })),
    ]);
    const initContainers = [...pod.spec.initContainers ?? [], containers.check];
    const bindsLowPort = listeners.incomplete || listeners.ports.some((listener) => listener.firstPort < FIRST_UNPRIVILEGED_PORT);

    const hardStop = readHardStop(input.get('hardStopAfter'), config, reloadsInPlace ? Duration.minutes(30) : Duration.seconds(60));
    const settings = { release: this.release, resources: pod.resources, listeners, hardStop, privatePorts, reloadsInPlace };
    this.configMap = addConfigMap(this, findings, metadata, {
      [CONFIG_FILE]: renderPodConfig(config, settings, findings),
      ...readFiles(input.get('files')),
    }, reloadsInPlace ? [containers.main, initContainers, volumes.volumes, listeners.addresses] : undefined);

    const rollout = addRollout(this, input, {
      metadata,
      selector,
      podMetadata: pod.metadata,
      podSpec: {
        ...pod.spec,
        imagePullSecrets: nonEmpty(this.release.imagePullSecrets.map((name) => ({ name }))),
        securityContext: {
          ...pod.spec.securityContext,
          // Adding NET_BIND_SERVICE would not do: a process that is not root loses it at exec.
          sysctls: bindsLowPort ? [{ name: 'net.ipv4.ip_unprivileged_port_start', value: '0' }] : undefined,
        },
        initContainers,
        volumes: [configVolume(this.configMap.name), ...volumes.volumes],
      },
      container: containers.main,
      drainMillis: hardStop.millis,
    });
    this.deployment = rollout.deployment;
    this.disruptionBudget = rollout.disruptionBudget;
    this.autoscaler = rollout.autoscaler;

    input.rejectUnknownKeys();
  }
}

import { serviceName } from './router';
import { isKind, KubeObject, listOf, Manifest } from '../manifests';

/** Manifests, by kind and by name. */
export class Inventory {
  private readonly byKind = new Map<string, Manifest[]>();
  private readonly byName = new Map<string, Manifest>();

  /** @param defaultNamespace of the objects that name none */
  constructor(public readonly manifests: Manifest[], private readonly defaultNamespace: string) {
    for (const manifest of manifests) {
      const { kind, metadata } = manifest.object;
      this.byKind.get(kind)?.push(manifest) ?? this.byKind.set(kind, [manifest]);
      this.byName.set(`${kind} ${/Class$|^Namespace$/.test(kind) ? '' : this.namespaceOf(manifest.object)}/${metadata.name}`, manifest);
    }
  }

  public all(group: string, ...kinds: string[]): Manifest[] {
    return kinds.flatMap((kind) => this.byKind.get(kind) ?? []).filter(({ object }) => isKind(object, group, object.kind));
  }

  /** @param namespace empty for a kind that has none */
  public find(kind: string, namespace: string, name: string): Manifest | undefined {
    return this.byName.get(`${kind} ${namespace}/${name}`);
  }

  public namespaceOf({ metadata }: KubeObject): string {
    return metadata.namespace ?? this.defaultNamespace;
  }

  public nameOf(object: KubeObject): string {
    return `${this.namespaceOf(object)}/${object.metadata.name}`;
  }

  /** A backend's name, with the port as a number if the Service is here to say which. */
  public backendName(namespace: string, service: string, port: unknown): string {
    const named = listOf(this.find('Service', namespace, service)?.object.spec?.ports).find(({ name }) => name === port);
    return serviceName(namespace, service, named?.port ?? port);
  }
}

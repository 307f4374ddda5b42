import { writeFileSync } from 'fs';
import { join } from 'path';
import { ApiObject, App, Chart, Names, Yaml } from 'cdk8s';
import { dump, DumpOptions, JSON_SCHEMA } from 'js-yaml';

/** Text that every YAML library writes alike: nothing, a wildcard host, or a name or a path that no YAML version takes for anything else. */
const SIMPLE_TEXT = /^(?:|\*\.[\w.-]+|(?!(?:y|n|yes|no|on|off|true|false|null|e[-+]?[0-9]+)$)[a-z/][\w./-]*)$/i;
/** A longer key is written in another form. */
const LONGEST_SIMPLE_TEXT = 512;

const LIKE_CDK8S: DumpOptions = { schema: JSON_SCHEMA, lineWidth: -1, noRefs: true, noCompatMode: true, quotingType: '"' };

/**
 * Writes the files that `App` would, in less time. `App` validates the whole app again for each chart, and has a slow YAML library.
 *
 * It does not validate, and it knows no dependencies or nested charts, which a spec cannot have.
 */
export class QuickApp extends App {
  public synth(): void {
    for (const chart of this.node.children.filter(Chart.isChart)) {
      const documents = chart.node.findAll().filter(ApiObject.isApiObject).map((object) => toYaml(object.toJson()));
      writeFileSync(join(this.outdir, Names.toDnsLabel(chart) + this.outputFileExtension), documents.join('---\n'));
    }
  }
}

/** The same bytes as `Yaml.stringify`, which still writes what leaves a library a choice of style. */
export function toYaml(manifest: object): string {
  return isSimple(manifest) ? dump(manifest, LIKE_CDK8S) : Yaml.stringify(manifest);
}

function isSimple(value: unknown): boolean {
  if (typeof value === 'string') {
    return value.length <= LONGEST_SIMPLE_TEXT && SIMPLE_TEXT.test(value);
  }
  if (Array.isArray(value)) {
    return value.every(isSimple);
  }
  if (typeof value === 'object' && value !== null) {
    return Object.entries(value).every(([key, field]) => key !== '' && isSimple(key) && isSimple(field));
  }
  return typeof value === 'boolean' || (Number.isSafeInteger(value) && !Object.is(value, -0));
}

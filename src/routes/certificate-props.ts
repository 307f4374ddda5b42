/** A cert-manager issuer. */
export interface CertificateIssuer {
  /** The name of the issuer. */
  readonly name: string;

  /**
   * Its kind. An `Issuer` must be in the Secret's namespace.
   *
   * @default "ClusterIssuer"
   */
  readonly kind?: string;

  /**
   * The API group of that kind.
   *
   * @default "cert-manager.io"
   */
  readonly group?: string;
}

import { Construct } from 'constructs';
import { IHaproxyIngressClass, ReferencedIngressClass } from './ingress-class';

/** The HAProxy Kubernetes Ingress Controller, as a target for routes. */
export class HaproxyIngressController {
  /**
   * Refers to a controller that another repository, or Helm, has installed. It adds no object.
   *
   * @param className the name of the IngressClass that the controller serves
   */
  public static fromClassName(scope: Construct, id: string, className: string): IHaproxyIngressClass {
    return new ReferencedIngressClass(scope, id, className);
  }

  private constructor() {}
}

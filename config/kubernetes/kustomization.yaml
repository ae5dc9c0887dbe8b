# kubectl apply --kustomize config/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
images:
  # Put here the name and the tag under which you pushed the image.
  - name: tensord
    newName: tensord
    newTag: latest

apiVersion: v1
kind: Service
metadata:
  name: tensord
spec:
  selector:
    app.kubernetes.io/name: tensord
  ports:
    - name: http
      port: 8000
      targetPort: http

language: typescript
app: npx ts-node main.ts

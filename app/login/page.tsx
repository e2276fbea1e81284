export { SignIn as default } from "@/components/sign-in/sign-in";

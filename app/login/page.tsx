import { read } from "@/app/api";
import { SignIn } from "@/components/sign-in/sign-in";

export default async function SignInPage() {
  return <SignIn ways={await read("GET /login")} />;
}

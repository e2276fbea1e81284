import { read } from "@/app/api";
import { Join } from "@/components/sign-in/join";

export default async function JoinPage() {
  return <Join ways={await read("GET /login")} />;
}
